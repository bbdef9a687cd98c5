# The libraries that read and write files, and the modules that hold the heavy ones.
