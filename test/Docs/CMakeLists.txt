kernelc_add_pytest(docs .)
