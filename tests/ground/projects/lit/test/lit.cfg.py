import os

import lit.formats

root = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
build = lit_config.params.get("build")
if not build:
    lit_config.fatal("give the build's folder with --param build=NAME")

config.name = "shop"
config.suffixes = [".test"]
config.test_format = lit.formats.ShTest()
config.test_source_root = os.path.join(root, "test")
config.test_exec_root = os.path.join(root, build, "test")
config.environment["SHOP_FIGURES"] = os.path.join(root, "figures.txt")
config.substitutions.append(("%till", os.path.join(root, build, "till")))
config.substitutions.append(("%marks", os.environ["GROUND_MARKS"]))
