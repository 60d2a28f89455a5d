"""The built-in tasks. They register as anyone's do, and listing them imports no numpy."""

from dataclasses import replace

from bioembed.evaluation.task import Score, Task

SHOTS = (1, 3, 10)
# A few seeds can happen to agree, so no tolerance is smaller than those given here. docs/results.md
# has the variation that they come from.
_PRECISION = Score("mAP", tolerance=0.005, training_adds=0.045)
_EXAMPLES_DRAWN = 0.03

TYPES = Task(
    summary="Agreement of clusters with types",
    score=f"{__name__}.types:score",
    check=f"{__name__}.types:check",
    main="nmi",
    scores={
        "nmi": Score("NMI", tolerance=0.03, training_adds=0.02, of_clusters=True),
        "ami": Score(
            "AMI", -1.0, tolerance=0.04, training_adds=0.02, ranked=True, of_clusters=True
        ),
        "ari": Score("ARI", -0.5, of_clusters=True),
        "noise": Score("noise", of_clusters=True),
        "nmi_within_individual": Score("own NMI", of_clusters=True),
        "nearest_neighbour": Score("NN"),
        "mean_average_precision": _PRECISION,
    },
)

RETRIEVAL = Task(
    summary="Finding a clip's type in other events and recordings",
    score=f"{__name__}.retrieval:score",
    check=f"{__name__}.retrieval:check",
    main="retrieval_map",
    scores={
        "retrieval_map": replace(_PRECISION, label="retrieval mAP"),
        "retrieval_nn": Score("retrieval NN"),
    },
)

FEW_SHOT = Task(
    summary="Naming types from a few labelled examples",
    score=f"{__name__}.few_shot:score",
    check=f"{__name__}.few_shot:check",
    main="few_shot_3",
    scores={f"few_shot_{n}": Score(f"{n}-shot", tolerance=_EXAMPLES_DRAWN) for n in SHOTS},
)

IDENTITY = Task(
    summary="Naming individuals that were enrolled on other dates",
    score=f"{__name__}.identity:score",
    check=f"{__name__}.identity:check",
    main="identity_across",
    scores={
        "identity_across": Score("identity across", tolerance=_EXAMPLES_DRAWN),
        "identity_within": Score("identity within", ranked=True),
    },
    split_by="none",  # every individual must be there to be told from the others
    apart="date",
    reads_labels=False,
)

OPEN_SET = Task(
    summary="Naming known types, and answering 'unknown' to the others",
    score=f"{__name__}.open_set:score",
    check=f"{__name__}.open_set:check",
    main="open_set",
    scores={
        "open_set": Score("open-set", tolerance=0.05),
        "open_set_known": Score("known named"),
        "open_set_unknown": Score("new refused"),
    },
)
