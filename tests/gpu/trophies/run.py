"""Usage: run.py [--list | NAME]

Runs the reproducers of docs/trophies.md, each in a process of its own, since a fault kills the
CUDA context. With NAME it runs that one in this process, and fails if the bug shows.
With --list, or without PyTorch and a GPU, it only names them.
"""

import importlib
import importlib.util
import os
import shutil
import subprocess
import sys

#: The reproducers of each file. After a colon is the tool of compute-sanitizer that one needs.
FILES = {
    "embedding": """
        index_put_overread:memcheck embedding_race:racecheck embedding_no_width:memcheck
        bag_max_no_width:memcheck bag_sum_no_width:initcheck bag_no_offsets:initcheck
        bag_last_offset bag_negative_offset:memcheck""",
    "liger": """
        liger_group_variance liger_group_half liger_group_offset liger_embedding_offset
        liger_strided_logits liger_masked_block liger_softmax_masked_block
        liger_mask_many_batches liger_mask_offset liger_score_race""",
    "linear_attention": """
        fla_shift_empty_sequence fla_shift_many_batches fla_pooling_many_heads
        fla_norm_no_rows""",
    "losses": """
        multilabel_race multilabel_empty multilabel_range:memcheck multi_margin_empty
        group_norm_no_channels batch_norm_no_channels batch_norm_short_weight:memcheck
        ctc_label_range:memcheck""",
    "padding": "reflect_many_rows reflect_empty replicate_empty circular_crop",
    "pooling": """
        avg_pool_channels_last avg_pool_divisor max_pool_dilation:memcheck max_pool_index
        adaptive_pool_overflow:memcheck fractional_pool_empty nearest_gradient
        antialias_one_column antialias_same_size antialias_empty_batch antialias_scales:memcheck
        grid_far_reflection grid_unknown_mode""",
    "tensors": """
        unshuffle_empty aminmax_keepdim topk_scalar chunk_cat_many_chunks clamp_out_dtype
        shift_out_dtype round_half logspace_half hardsigmoid_double shrink_nan
        zeta_underflow arange_fraction matrix_exp_hang""",
    "triton_compiler": "triton_operand_reused triton_stage_refilled",
}
REPRODUCERS = {
    name: (file, tool)
    for file, words in FILES.items()
    for name, _, tool in (word.partition(":") for word in words.split())
}


def run_here(name: str) -> None:
    getattr(importlib.import_module(REPRODUCERS[name][0]), name)()


def run_apart(name: str) -> str:
    tool = REPRODUCERS[name][1]
    command, env = [sys.executable, __file__, name], dict(os.environ)
    passed = "not reproduced"
    if tool and shutil.which("compute-sanitizer"):
        options = f"--tool {tool} --error-exitcode 1 --report-api-errors no"
        command = ["compute-sanitizer", *options.split(), *command]
        # A stray access would stay inside the caching allocator's pool.
        env["PYTORCH_NO_CUDA_MEMORY_CACHING"] = "1"
    elif tool:
        passed += ", but it may need compute-sanitizer"
    try:
        ran = subprocess.run(command, env=env, capture_output=True, timeout=300)
    except subprocess.TimeoutExpired:
        return "timed out"
    if ran.returncode == 0:
        return passed
    if b"ModuleNotFoundError" in ran.stderr:
        return "not run: a package is missing"
    lines = (ran.stdout + ran.stderr).decode(errors="replace").splitlines()
    reasons = (line for line in lines if "Error" in line or "SUMMARY" in line)
    return f"reproduced, status {ran.returncode}. {next(reasons, '')}"


def has_gpu() -> bool:
    found = importlib.util.find_spec("torch") is not None
    return found and importlib.import_module("torch").cuda.is_available()


def main() -> None:
    match sys.argv[1:]:
        case [name] if name in REPRODUCERS:
            run_here(name)
        case [] if has_gpu():
            for name in REPRODUCERS:
                print(f"{name}: {run_apart(name)}", flush=True)
        case [] | ["--list"]:
            print(*(f"{name}: not run" for name in REPRODUCERS), sep="\n")
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
