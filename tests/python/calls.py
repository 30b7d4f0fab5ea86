"""Does nothing but make and end frames. Each function may be called only from those that its name lists."""
import sys
import time


def leaf__a_b(x):
    return x


def a__main(x):
    return leaf__a_b(x) + cell__a(x)


def cell__a(x):
    def inner__cell():
        return x
    return inner__cell()


def b__main(x):
    return leaf__a_b(x) + sum(gen__b(x)) + max([1, 2], key=key__b)


def gen__b(x):
    yield x
    yield under__gen(x)


def under__gen(x):
    try:
        raise KeyError(x)
    except KeyError:
        return x


def key__b(x):
    return x


def deep__main_deep(depth):
    """It crosses the end of a chunk of the interpreter's stack, which is unmapped on the way back."""
    return deep__main_deep(depth - 1) if depth else 0


def main__module():
    while time.process_time() < float(sys.argv[1]):
        for i in range(200):
            a__main(i)
            b__main(i)
        deep__main_deep(400)


main__module()
