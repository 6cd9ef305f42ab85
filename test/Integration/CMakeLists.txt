kernelc_add_pytest(integration .)
