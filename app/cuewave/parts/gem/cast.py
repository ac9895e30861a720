"""Which gem, edge and reward stands for each condition in one person's run of the task."""

from dataclasses import dataclass
from typing import Self

from cuewave.parts.base import Context, Json
from cuewave.parts.gem.design import CONDITIONS, EDGES, Design
from cuewave.parts.titration.part import titration_named

# Drawn in static/src/plugins/gem/shapes.ts. Within a set, all shapes and colours differ.
GEM_SETS = (
    ("brilliant", "tablet", "heart", "star"),
    ("triangle", "round", "marquise", "cross"),
    ("pear", "hexagon", "sparkle", "fan"),
    ("kite", "pentagon", "clover", "hourglass"),
    ("shield", "spire", "sun", "trefoil"),
    ("arrow", "ingot", "flower", "shard"),
)
PRACTICE_GEM = "cushion"


@dataclass(frozen=True)
class Cast:
    """Stored with the instructions, so that nothing can change it in mid-run."""

    gems: list[str]
    """In the order of CONDITIONS."""
    rewards: dict[str, Json]
    """For `immediate` and `delayed`: the amount, its wait, their wording and the edge."""
    currency: str

    @classmethod
    def draw(cls, design: Design, context: Context) -> Self:
        sets = list(GEM_SETS)
        if design.gem_sets == "shuffled":
            context.lasting_random("gem sets").shuffle(sets)
        unseen = sets[context.earlier_runs % len(sets)]
        gems = context.random("gems").sample(unseen, len(CONDITIONS))
        source = titration_named(context.parts, design.titration)
        today, later = source.matched_pair(context.earlier[design.titration])
        edges = EDGES if context.cell[design.edge_factor] == EDGES[0] else EDGES[::-1]
        rewards = {"immediate": today | {"edge": edges[0]}, "delayed": later | {"edge": edges[1]}}
        return cls(gems, rewards, source.currency)

    def named(self, reward: str) -> str:
        return f"{self.rewards[reward]['money']} {self.rewards[reward]['when']}"

    def timeline(self, reward: str) -> Json:
        """What the picture of the two chests needs, with `reward` in play."""
        return {
            "reward": reward,
            "edge": self.rewards[reward]["edge"],
            "money": self.rewards[reward]["money"],
            "later": self.rewards["delayed"]["when"],
        }
