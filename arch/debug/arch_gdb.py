"""gdb commands that show ARCH's nodes: `source arch_gdb.py`, then `help arch`.

gdb knows only the workers. A thread that is not running is a stack with its registers on top, and
is shown by having gdb unwind from the current frame into those. Nothing is written to the program,
so a core file serves as well as a live process.
"""

# gdb has type stubs on some systems only.
# mypy: warn-unused-ignores=False

from typing import Any, Dict, Iterator, List, Optional, Tuple

import gdb  # type: ignore
import gdb.unwinder  # type: ignore

Value = Any

# The words of saved_frame in arch/core/thread/context.c, and the register that each holds.
SAVED_FRAMES: Dict[str, List[Optional[str]]] = {
    "i386:x86-64": [None, "r15", "r14", "r13", "r12", "rbx", "rbp", "pc"],
    "aarch64": [*(f"x{n}" for n in range(19, 30)), "pc", *[None] * 10],
}


def machines() -> Iterator[Value]:
    found = gdb.lookup_static_symbol("arch_machines")
    if not found:
        raise gdb.GdbError("This program has no ARCH runtime, or that was built without -g.")
    return items(found.value(), "struct arch_machine", "in_machines")


def as_pointer(address: int, type_name: str) -> Value:
    return gdb.Value(address).cast(gdb.lookup_type(type_name).pointer())


def items(head: Value, type_name: str, member: str) -> Iterator[Value]:
    """The objects on an arch_link list."""
    offset = int(as_pointer(0, type_name)[member].address)
    link = head["next"]
    while link != head.address:
        yield as_pointer(int(link) - offset, type_name)
        link = link["next"]


def nodes() -> List[Value]:
    """The nodes of this process, run by run."""
    found = []
    for machine in machines():
        hosted = [machine["nodes"][i] for i in range(int(machine["hosted"]))]
        found += sorted(hosted, key=lambda node: int(node["id"]))
    if not found:
        raise gdb.GdbError("No run is in progress. ARCH_TRAP=1 stops a run at its failure.")
    return found


def threads(node: Value) -> List[Value]:
    return list(items(node["threads"], "struct arch_thread", "in_node"))


def name_of(thread: Value) -> str:
    if "process_ops" in str(thread["ops"]):
        process = as_pointer(int(thread), "struct arch_process")
        name = process["part"]["ops"]["name"]
        return f"process {name.string() if name else '(unnamed)'}[{int(process['index'])}]"
    plain = as_pointer(int(thread), "arch_plain_thread")
    name = plain["name"].string() or int(plain["number"])
    return f"thread {name}" if name else "the body"


def describe(thread: Value) -> str:
    state = str(thread["state"]).replace("ARCH_THREAD_", "").lower()
    state = {"blocked": "waiting", "held": "suspended"}.get(state, state)
    site = thread["site"]
    place = f", at {site['file'].string()}:{int(site['line'])}" if site["file"] else ""
    return f"{name_of(thread)} is {state}{place}"


def frames() -> Iterator[Value]:
    frame: Value = gdb.newest_frame()
    while frame:
        yield frame
        frame = frame.older()


class FrameId:
    def __init__(self, sp: Value, pc: Value) -> None:
        self.sp, self.pc = sp, pc


class Graft(gdb.unwinder.Unwinder):  # type: ignore
    """Makes a thread's saved registers the caller of the current frame."""

    def __init__(self) -> None:
        super().__init__("arch")
        self.registers: Dict[str, int] = {}
        self.onto: Tuple[int, int] = (0, 0)

    def __call__(self, pending: Value) -> Value:
        if not self.registers:
            return None
        sp, pc = pending.read_register("sp"), pending.read_register("pc")
        if (int(sp), int(pc)) != self.onto:
            return None
        # gdb takes a caller that lies below its callee for a corrupt stack.
        below = gdb.Value(self.registers["sp"] - 16).cast(sp.type)
        info = pending.create_unwind_info(FrameId(below, pc))
        for name, value in self.registers.items():
            info.add_saved_register(name, gdb.Value(value).cast(pending.read_register(name).type))
        return info

    def attach(self, saved: int) -> None:
        top = gdb.newest_frame()
        names = SAVED_FRAMES.get(top.architecture().name())
        if not names or not saved:
            raise gdb.GdbError("Waiting threads can be shown only on x86-64 and AArch64.")
        words = as_pointer(saved, "long")
        self.onto = int(top.read_register("sp")), int(top.read_register("pc"))
        self.registers = {name: int(words[i]) for i, name in enumerate(names) if name}
        self.registers["sp"] = saved + 8 * len(names)
        gdb.invalidate_cached_frames()

    def detach(self, _event: Value = None) -> None:
        if self.registers:
            self.registers = {}
            gdb.invalidate_cached_frames()


graft = Graft()


def frames_on(context: Value) -> List[Value]:
    low, size = int(context["low"]), int(context["size"])
    return [frame for frame in frames() if 0 <= int(frame.read_register("sp")) - low <= size]


def enter(thread: Value) -> int:
    """Selects the thread's innermost frame, and returns the number of its frames."""
    graft.detach()
    context, start = thread["context"], gdb.selected_thread()
    for worker in gdb.selected_inferior().threads():
        worker.switch()
        if frames_on(context):
            break
    else:
        start.switch()
        graft.attach(int(context["saved"]))
    own = frames_on(context)
    own[0].select()
    return len(own)


def find_node(words: List[str]) -> Value:
    for node in nodes():
        if words and words[0] == str(int(node["id"])):
            return node
    raise gdb.GdbError("Name a node of this process; \"arch nodes\" lists them.")


class Arch(gdb.Command):  # type: ignore
    """Show the nodes of an ARCH program.

arch nodes                   list the nodes of this process, with their threads
arch backtrace NODE [full]   show the stack of each thread of a node
arch select NODE [THREAD]    let up, down, print and info locals work on a thread's stack
arch select                  go back to the worker's own stack; so does resuming"""

    def __init__(self) -> None:
        super().__init__("arch", gdb.COMMAND_STACK)

    def invoke(self, argument: str, _from_terminal: bool) -> None:
        verb, *words = argument.split() or [""]
        if verb == "nodes":
            self.list_nodes()
        elif verb in ("backtrace", "bt"):
            self.backtrace(find_node(words), " ".join(words[1:]))
        elif verb == "select" and words:
            self.select(threads(find_node(words)), words[1] if words[1:] else "0")
        elif verb == "select":
            graft.detach()
        else:
            gdb.execute("help arch")

    def list_nodes(self) -> None:
        for node in nodes():
            prefix = f"node {int(node['id'])} on worker {int(node['worker']['index'])}"
            lines = [f"{prefix}, #{i}: {describe(t)}" for i, t in enumerate(threads(node))]
            print("\n".join(lines) or f"{prefix}: returned")

    def backtrace(self, node: Value, flags: str) -> None:
        start = gdb.selected_thread()
        try:
            for i, thread in enumerate(threads(node)):
                print(f"node {int(node['id'])}, #{i}: {describe(thread)}")
                gdb.execute(f"backtrace {flags} -{enter(thread)}")
        finally:
            graft.detach()
            start.switch()

    def select(self, candidates: List[Value], number: str) -> None:
        if not number.isdigit() or int(number) >= len(candidates):
            raise gdb.GdbError(f"That node has no thread #{number}.")
        enter(candidates[int(number)])
        gdb.execute("frame")


gdb.unwinder.register_unwinder(None, graft, replace=True)
gdb.events.cont.connect(graft.detach)
Arch()
