"""Other firms' services: shop platforms, help desks, mailing lists, review sites and try-on."""
