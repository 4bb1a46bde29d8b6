// A library of the user's that lies in the middle of a stack.
void call_back(void (*function)(int), int argument) {
  volatile int doubled = 2 * argument;
  function(doubled / 2);  // @calls_back
}
