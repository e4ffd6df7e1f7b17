platform(name = "till")
