struct Guard { ~Guard(); };
void risk(int);

inline int attempt(int key) {
  Guard guard;
  try {
    risk(key);
  } catch (int thrown) {
    return thrown;
  }
  return 0;
}

int initial = attempt(1);
