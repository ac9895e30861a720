"""Which gem, edge and reward stands for each condition in one person's run of the task."""

from typing import Self

from cuewave.core.language import _
from cuewave.parts.base import Context
from cuewave.parts.gem.design import CHESTS, CONDITIONS, EDGES, Design
from cuewave.parts.gem.shows import Chest, GemReward, Stakes, TimelineFigure
from cuewave.parts.settings import Section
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


class Cast(Section):
    """Stored with the instructions, so that nothing can change it in mid-run."""

    gems: list[str]
    """In the order of CONDITIONS."""
    rewards: dict[Chest, GemReward]
    currency: str

    @classmethod
    def draw(cls, design: Design, context: Context) -> Self:
        sets = list(GEM_SETS)
        if design.gem_sets == "shuffled":
            context.lasting_random("gem sets").shuffle(sets)
        unseen = sets[context.earlier_runs % len(sets)]
        gems = context.random("gems").sample(unseen, len(CONDITIONS))
        source = titration_named(context.parts, design.titration)
        pair = source.matched_pair(context.earlier[design.titration])
        edges = EDGES if context.cell[design.edge_factor] == EDGES[0] else EDGES[::-1]
        rewards = {
            chest: GemReward(**vars(reward), edge=edge)
            for chest, reward, edge in zip(CHESTS, pair, edges, strict=True)
        }
        return cls(gems=gems, rewards=rewards, currency=source.currency)

    def named(self, reward: Chest) -> str:
        # Translators: a reward, such as "€28 in 120 days".
        return _("{money} {when}", money=self.rewards[reward].money, when=self.rewards[reward].when)

    def stakes(self, reward: Chest) -> Stakes:
        terms, later = self.rewards[reward], self.rewards["delayed"].when
        return Stakes(reward=reward, edge=terms.edge, money=terms.money, later=later)

    def timeline(self, reward: Chest, *, won: bool) -> TimelineFigure:
        return TimelineFigure(name="gem-timeline", **vars(self.stakes(reward)), won=won)
