import time


def seconds(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def report(work, ours, peer, unit, target):
    """A target is such as ">= 0.7"."""
    sign, bound = target.split()
    holds = ours / peer >= float(bound) if sign == ">=" else ours / peer <= float(bound)
    figures = f"{ours:>10,.{(ours < 100) * 2}f}{peer:>10,.{(peer < 100) * 2}f} {unit:4}"
    print(
        f"{work:52}{figures}{ours / peer:6.2f}  {target}{'' if holds else '  MISSED'}", flush=True
    )
