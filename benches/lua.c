// Runs workload.lua, from the directory that the second argument names.
#include "lauxlib.h"
#include "lualib.h"
#include "workload.h"

int main(int count, char **arguments) {
  lua_State *lua = luaL_newstate();
  luaL_openlibs(lua);
  lua_pushinteger(lua, atoi(arguments[1]));
  lua_setglobal(lua, "scale");
  if (luaL_dofile(lua, lua_pushfstring(lua, "%s/workload.lua", arguments[2]))) {
    fprintf(stderr, "%s\n", lua_tostring(lua, -1));
    return 1;
  }
  lua_close(lua);
}
