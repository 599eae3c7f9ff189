"""Records what Jinja2 makes of each template in jinja2.json; null stands for an error."""

import copy
import json
import pathlib

import jinja2

path = pathlib.Path(__file__).with_name("jinja2.json")
data = json.loads(path.read_text())
environment = jinja2.Environment(loader=jinja2.DictLoader(data["files"]))
for case in data["cases"]:
    try:
        case["output"] = environment.from_string(case["template"]).render(copy.deepcopy(data["variables"]))
    except Exception:  # noqa: BLE001
        case["output"] = None
head = json.dumps({"variables": data["variables"], "files": data["files"]})[:-1]
path.write_text(head + ', "cases": [\n' + ",\n".join(json.dumps(case) for case in data["cases"]) + "\n]}\n")
