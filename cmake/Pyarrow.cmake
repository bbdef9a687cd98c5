# pyarrow's copy of Arrow is two self-contained libraries, which need no newer C++ library than Python has loaded. If
# Python has it, this sets pyarrow_include, pyarrow_arrow and pyarrow_parquet, and pyarrow_found.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import pyarrow; print(pyarrow.__path__[0])" OUTPUT_VARIABLE pyarrow
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
set(pyarrow_include ${pyarrow}/include)
file(GLOB pyarrow_arrow ${pyarrow}/libarrow.so.*00)
file(GLOB pyarrow_parquet ${pyarrow}/libparquet.so.*00)
if(pyarrow AND pyarrow_arrow AND pyarrow_parquet)
  set(pyarrow_found ON)
endif()
