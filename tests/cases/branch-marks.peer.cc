extern "C" void throw_if(int amount) {
  if (amount) throw amount;
}

extern "C" void catch_from(void (*function)(int)) {
  try {
    function(5);
  } catch (int) {
  }
}
