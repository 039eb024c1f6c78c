// Runs workload.js, from the directory that the second argument names, and prints its value.
#include "quickjs.h"
#include "workload.h"

int main(int count, char **arguments) {
  static char path[4096], script[16384];
  snprintf(path, sizeof path, "%s/workload.js", arguments[2]);
  FILE *file = fopen(path, "r");
  REQUIRE(file);
  size_t length = sprintf(script, "const scale = %d;", atoi(arguments[1]));
  length += fread(script + length, 1, sizeof script - length - 1, file);
  JSContext *context = JS_NewContext(JS_NewRuntime());
  JSValue value = JS_Eval(context, script, length, path, JS_EVAL_TYPE_GLOBAL);
  int failed = JS_IsException(value);
  puts(JS_ToCString(context, failed ? JS_GetException(context) : value));
  return failed;
}
