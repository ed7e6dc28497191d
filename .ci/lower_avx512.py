"""A compiler launcher that lets the AVX-512 kernels be tested on a CPU with only AVX2.

Clang turns nearly every intrinsic into plain vector IR, which `llc` can split into AVX2. The few
that stay intrinsics are replaced by IR with the instruction's meaning.
"""

import re
import subprocess
import sys
from pathlib import Path

DECLARATION = re.compile(r"declare (<(\d+) x (\w+)>) @(llvm\.x86\.avx512\.[\w.]+)\((.*?)\).*")


def body_of(name: str, vector: str, lanes: str, element: str) -> str:
    suffix = f"v{lanes}" + {"float": "f32", "double": "f64"}.get(element, element)
    if ".max." in name or ".min." in name:
        # The second operand wins ties and NaNs.
        test = "ogt" if ".max." in name else "olt"
        return (
            f"%c = fcmp {test} {vector} %a0, %a1\n"
            f"%r = select <{lanes} x i1> %c, {vector} %a0, {vector} %a1"
        )
    if ".rndscale." in name:  # used only to round to the nearest integer
        return f"%r = call {vector} @llvm.rint.{suffix}({vector} %a0)"
    buffer = f"%b = alloca {vector}\n%p = bitcast {vector}* %b to {element}*\n"
    mask = f"<{lanes} x i1> %a2"
    if ".compress." in name:
        return (
            f"{buffer}store {vector} %a1, {vector}* %b\n"
            f"call void @llvm.masked.compressstore.{suffix}({vector} %a0, {element}* %p, {mask})\n"
            f"%r = load {vector}, {vector}* %b"
        )
    if ".expand." in name:
        return (
            f"{buffer}store {vector} %a0, {vector}* %b\n"
            f"%r = call {vector} @llvm.masked.expandload.{suffix}"
            f"({element}* %p, {mask}, {vector} %a1)"
        )
    raise SystemExit(f"{name} has no replacement yet")


def lowered(ir: str) -> str:
    for declaration in DECLARATION.finditer(ir):
        vector, lanes, element, name, parameters = declaration.groups()
        types = parameters.replace(" immarg", "").split(", ")
        named = ", ".join(f"{kind} %a{i}" for i, kind in enumerate(types))
        body = body_of(name, vector, lanes, element)
        definition = f"define internal {vector} @{name}({named}) {{\n{body}\nret {vector} %r\n}}"
        for result, callee, arguments in re.findall(r"call (.+?) (@llvm\S+?)\((.*)\)", body):
            if callee not in ir:
                definition += (
                    f"\ndeclare {result} {callee}({re.sub(r' %[a-z0-9]+', '', arguments)})"
                )
        ir = ir.replace(declaration[0], definition)
    ir = ir.replace("@llvm.x86.avx512.", "@lowered.")
    return re.sub(r"\+avx512\w+,", "", ir)


command = sys.argv[1:]
if "-mavx512f" in command:
    target = Path(command[command.index("-o") + 1])
    subprocess.run([*command, "-S", "-emit-llvm"], check=True)
    llc = ["llc", "-O1", "-mcpu=haswell", "-relocation-model=pic", "-filetype=obj", "-o", target]
    subprocess.run(llc, input=lowered(target.read_text()), text=True, check=True)
else:
    subprocess.run([*command, "-D__builtin_cpu_supports(feature)=1"], check=True)
