# A project of your own that uses Trainyard's core. Put a copy of custom_callback.cpp beside it.
cmake_minimum_required(VERSION 3.25)
project(MyTrainer LANGUAGES CXX)

if(TRAINYARD_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(Trainyard GIT_REPOSITORY "${TRAINYARD_REPOSITORY}" GIT_TAG "${TRAINYARD_TAG}")
  FetchContent_MakeAvailable(Trainyard)
else()
  find_package(Trainyard 0.1 REQUIRED)
endif()

add_executable(custom_callback custom_callback.cpp)
target_link_libraries(custom_callback PRIVATE Trainyard::core)
