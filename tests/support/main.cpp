#include <gmock/gmock.h>

#include <cstdlib>

int main(int argc, char** argv) {
  // The config of whoever runs the tests must not reach them.
  unsetenv("OPDOCK_CONFIG");
  setenv("XDG_CONFIG_HOME", "/nonexistent", 1);
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
