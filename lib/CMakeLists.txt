kernelc_add_subdirectories(Support Syntax Sema IRGen Interface Dialect Analysis Conversion Emit/Source Emit/Host Backend
                           Toolchain Driver)
