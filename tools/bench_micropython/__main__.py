import json
import re
import tempfile
from pathlib import Path

import driftlet
from driftlet.data import simulate
from support.cpus import CORE, ROOT
from support.micropython import BUILT_IN, CORTEX_M4, SCRIPTS

HERE = Path(__file__).parent
REPORT = ROOT / "build/bench/micropython.json"
WINDOWS = 8  # they share the board's heap with the module and the device
LOOPS = {
    "window": "add(window)",
    "served": "add(window), drifted and poll()",
    "singly": "add(reading), as array('h')",
    "values": "add(reading), as a list",
}


def figures(output: str) -> dict[str, int]:
    return {name: int(value) for name, value in re.findall(r"^(\w+)=(\d+)$", output, re.MULTILINE)}


def measure(folder: Path) -> dict[str, dict[str, int]]:
    blob = driftlet.fit(simulate.condition(10, 900, seed=0)).blob()
    readings = simulate.condition(10, 900, seed=1).load().windows[:WINDOWS].tobytes()
    file, cpu = folder / "baseline.bin", CORTEX_M4.cpu
    file.write_bytes(len(blob).to_bytes(4, "little") + blob + readings)
    baseline = cpu.build([HERE / "baseline.c", *CORE], folder / "baseline.elf", ["-Os", f"-DWINDOWS={WINDOWS}"])
    report = {"c": figures(cpu.run(baseline, file)) | {"model_bytes": len(blob)}}
    script = {"main.py": (SCRIPTS / "overhead.py").read_bytes(), "readings.bin": readings}
    for name, machine in (("native", CORTEX_M4), ("built_in", BUILT_IN)):
        report[name] = figures(machine.run(machine.installed(blob) | script, folder))
    return report


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        report = measure(Path(folder))
    c, native, built_in = report.values()
    print(f"A window takes {c['window']:,} instructions in C, with a model of {c['model_bytes']:,} B.")
    print(f"{'MicroPython adds':34}{'native .mpy':>14}{'user C module':>15}")
    for loop, title in LOOPS.items():
        print(f"{title:34}{native[loop] - c['window']:14,}{built_in[loop] - c['window']:15,}")
    for part, title in (("module_bytes", "heap for the import, B"), ("device_bytes", "heap for Device(), B")):
        print(f"{title:34}{native[part]:14,}{built_in[part]:15,}")
    REPORT.parent.mkdir(parents=True, exist_ok=True)
    REPORT.write_text(json.dumps(report, indent=2) + "\n")


main()
