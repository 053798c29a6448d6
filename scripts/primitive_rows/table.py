"""The same list as in cli/bench/primitives/. A test compares the two, and so does --peer-times."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from . import ways
from .ways import Operands, Sizes, Ways

IMAGES = ("nchw", "nhwc")
ANY = ("any",)
PASSES = {"forward": False, "backward": True}
ACTIVATIONS = ("relu", "relu6", "leaky_relu", "sigmoid", "tanh", "gelu", "silu")

# In a 16-bit type. In fp32 the first size is halved, so that the tensor is still 100 MB.
RESNET_STEM = (64, 64, 112, 112)
RESNET_EARLY = (64, 256, 56, 56)
RESNET_LATE = (512, 2048, 7, 7)
VGG_FIRST = (16, 64, 224, 224)
DENSENET_TRANSITION = (128, 128, 56, 56)
INCEPTION_BRANCH = (160, 256, 35, 35)
STYLE_TRANSFER = (96, 128, 64, 64)
UNET_JOIN = (6, 128, 256, 256)
PHOTOGRAPHS = (336, 3, 224, 224)
SEGMENTATION = (20, 150, 128, 128)
BERT_TOKENS = (65536, 768)
WIDE_TOKENS = (12288, 4096)
ATTENTION_SCORES = (49152, 1024)
GPT2_LOGITS = (1024, 50257)


@dataclass(frozen=True)
class Row:
    name: str
    layouts: tuple[str, ...]
    sizes: Sizes
    function: Callable[..., Ways]
    arguments: tuple[object, ...]
    details: str = ""

    @property
    def shape(self) -> str:
        return f"{describe(self.sizes)} {self.details}".strip()

    def ways(self, make: Operands) -> Ways:
        return self.function(make, self.sizes, *self.arguments)


def describe(sizes: Sizes) -> str:
    return "x".join(map(str, sizes))


def both_passes(row: Row) -> Iterator[Row]:
    for which, back in PASSES.items():
        yield replace(row, name=f"{row.name}.{which}", arguments=(*row.arguments, back))


def pooling(sized: Callable[[Sizes], Sizes]) -> Iterator[Row]:
    for function, sizes, size, stride, pad in (
        (ways.max_pool, RESNET_STEM, 3, 2, 1),
        (ways.max_pool, VGG_FIRST, 2, 2, 0),
        (ways.average_pool, DENSENET_TRANSITION, 2, 2, 0),
        (ways.average_pool, INCEPTION_BRANCH, 3, 1, 1),
    ):
        name, details = f"{function.__name__}.{size}x{size}", f"stride {stride} pad {pad}"
        row = Row(name, IMAGES, sized(sizes), function, (size, stride, pad), details)
        yield from both_passes(row)
        if function is ways.max_pool:  # PyTorch notes the winners whether or not they are wanted
            yield replace(row, name=f"{name}.inference", arguments=(*row.arguments, False))
    for name, whole, sizes in (
        ("global_average_pool.early", ways.global_average_pool, RESNET_EARLY),
        ("global_average_pool.late", ways.global_average_pool, RESNET_LATE),
        ("global_max_pool", ways.global_max_pool, RESNET_EARLY),
    ):
        yield from both_passes(Row(name, IMAGES, sized(sizes), whole, ()))


def normalisation(sized: Callable[[Sizes], Sizes]) -> Iterator[Row]:
    for name, sizes in (("batch_norm.early", RESNET_EARLY), ("batch_norm.late", RESNET_LATE)):
        row = Row(name, IMAGES, sized(sizes), ways.batch_norm, (True,))
        yield from both_passes(row)
        yield replace(row, name=f"{name}.inference", arguments=(False, False))
        yield replace(row, name=f"{name}.frozen_backward", arguments=(False, True))
    for row in (
        Row("instance_norm", IMAGES, sized(STYLE_TRANSFER), ways.instance_norm, ()),
        Row("layer_norm.narrow", ANY, sized(BERT_TOKENS), ways.layer_norm, ()),
        Row("layer_norm.wide", ANY, sized(WIDE_TOKENS), ways.layer_norm, ()),
    ):
        yield from both_passes(row)
        yield replace(row, name=f"{row.name}.inference", arguments=(False,))


def softmax(sized: Callable[[Sizes], Sizes]) -> Iterator[Row]:
    for name, log in (("softmax", False), ("log_softmax", True)):
        for case, layouts, sizes in (
            ("attention", ANY, ATTENTION_SCORES),
            ("vocabulary", ANY, GPT2_LOGITS),
            ("channels", IMAGES, SEGMENTATION),
        ):
            row = Row(f"{name}.{case}", layouts, sized(sizes), ways.softmax, (1, log), "axis 1")
            yield from both_passes(row)


def activations(sized: Callable[[Sizes], Sizes]) -> Iterator[Row]:
    for name in ACTIVATIONS:
        yield from both_passes(Row(name, ANY, sized(RESNET_EARLY), ways.activation, (name,)))
    yield from both_passes(Row("prelu", IMAGES, sized(RESNET_EARLY), ways.prelu, ()))


def reductions(sized: Callable[[Sizes], Sizes]) -> Iterator[Row]:
    for name, case, sizes, axis in (
        ("sum", "all", (BERT_TOKENS[0] * BERT_TOKENS[1],), 0),
        ("sum", "columns", BERT_TOKENS, 0),
        ("mean", "rows", BERT_TOKENS, 1),
        ("max", "rows", GPT2_LOGITS, 1),
        ("min", "columns", WIDE_TOKENS, 0),
    ):
        yield Row(f"{name}.{case}", ANY, sized(sizes), ways.reduction, (name, axis), f"axis {axis}")
    yield Row("bias_gradient", IMAGES, sized(RESNET_EARLY), ways.reduction, ("sum", (0, 2, 3)))


def arithmetic(sized: Callable[[Sizes], Sizes]) -> Iterator[Row]:
    images = sized(RESNET_EARLY)
    n, c, _, _ = images
    for name, layouts, other, method in (
        ("add.residual", ANY, images, "add"),
        ("add.bias", IMAGES, (1, c, 1, 1), "add"),
        ("multiply.gate", IMAGES, (n, c, 1, 1), "mul"),
    ):
        yield Row(name, layouts, images, ways.broadcast, (other, method), f"with {describe(other)}")
    details = f"to {describe((n, c, 1, 1))}"
    yield Row("sum_to.gate", IMAGES, images, ways.reduction, ("sum", (2, 3)), details)


def rearranging(sized: Callable[[Sizes], Sizes]) -> Iterator[Row]:
    join = Row("concatenate", IMAGES, sized(UNET_JOIN), ways.concatenate, (), "axis 1")
    yield from both_passes(join)
    for to in IMAGES:
        for case, sizes in (("features", RESNET_EARLY), ("photographs", PHOTOGRAPHS)):
            yield Row(f"to_{to}.{case}", ANY, sized(sizes), ways.change_layout, (to,))


def all_rows(sized: Callable[[Sizes], Sizes]) -> list[tuple[Row, str]]:
    """Each row, in each of its layouts."""
    families = (pooling, normalisation, softmax, activations, reductions, arithmetic, rearranging)
    return [(row, layout) for family in families for row in family(sized) for layout in row.layouts]


def rows_in(dtype: str) -> list[tuple[Row, str]]:
    return all_rows(lambda sizes: (sizes[0] // (2 if dtype == "fp32" else 1), *sizes[1:]))
