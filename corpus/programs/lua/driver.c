/* Runs workload.lua over seeded prose. */
#include "lauxlib.h"
#include "lualib.h"
#include "text.h"

int main(int argc, char **argv) {
  Workload work = read_workload(argc, argv);
  Text text = empty_text();
  while (text.size < work.size) {
    put_words(&text, &work.random, 20);
    put(&text, ".\n");
  }
  lua_State *lua = luaL_newstate();
  REQUIRE(lua != NULL);
  luaL_requiref(lua, LUA_GNAME, luaopen_base, 1);
  luaL_requiref(lua, LUA_STRLIBNAME, luaopen_string, 1);
  luaL_requiref(lua, LUA_TABLIBNAME, luaopen_table, 1);
  uint64_t sum = 0;
  for (size_t round = 0; round < work.rounds; round++) {
    lua_settop(lua, 0);
    REQUIRE(luaL_loadfile(lua, "workload.lua") == LUA_OK);
    lua_pushlstring(lua, text.data, text.size);
    REQUIRE(lua_pcall(lua, 1, 1, 0) == LUA_OK);
    size_t size;
    const char *result = lua_tolstring(lua, -1, &size);
    sum = fold_bytes(sum, result, size);
  }
  report("results", sum);
  lua_close(lua);
  free(text.data);
  return 0;
}
