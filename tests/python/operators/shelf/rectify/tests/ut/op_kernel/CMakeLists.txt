AddOpsTestCase(OP_NAME rectify SOC_VERSION ascend910b UT_SRC_FILES test_rectify.cpp ${CMAKE_CURRENT_SOURCE_DIR}/instance.cpp)
