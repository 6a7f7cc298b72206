"""Does the score rise as the return falls, when the pendulum's mass is not the taught one?"""

import numpy as np
from scipy.stats import spearmanr

from lcil_ros.benchmarks.bodies import demonstrate, robot_of, roll_out
from lcil_ros.control.asking import Alarm, AskingSettings
from lcil_ros.policies.imitation import ImitationPolicy
from lcil_ros.progress import tell
from lcil_ros.training.trainer import Recipe, train
from lcil_ros.worlds.contexts.bodies import make_pendulum
from lcil_ros.worlds.contexts.demonstrators import swing_up

TAUGHT_KG = 1.0
MASSES_KG = np.arange(0.5, 3.01, 0.25)
DEMONSTRATIONS, TRIALS = 30, 20
# So small a c gives the score without ever stopping the run.
_QUIET = 1e-9


def measure_pendulum(seed: int) -> dict[str, float]:
    first, world = 10**6 * (1 + seed), make_pendulum(TAUGHT_KG)
    takes = [demonstrate(world, swing_up, first + at) for at in range(DEMONSTRATIONS)]
    model = train(robot_of(world), [take for take, _ in takes], Recipe("bayes", seed, device="cpu"))
    policy, rows = ImitationPolicy(model), []
    alarm = Alarm(model.calibration, AskingSettings(c=_QUIET))
    for mass in MASSES_KG:
        runs = [
            roll_out(make_pendulum(mass), policy, alarm, first - 1 - at) for at in range(TRIALS)
        ]
        rows.append(np.mean([[run.earned, np.mean(run.scores) / _QUIET] for run in runs], axis=0))
        tell("pendulum of {:g} kg: return {:.0f}, score {:.2f}".format(mass, *rows[-1]))
    returns, scores = np.transpose(rows)
    heavier = MASSES_KG >= TAUGHT_KG
    return {
        "pendulum_rank_correlation": spearmanr(scores, -returns)[0],
        "pendulum_rank_correlation_heavier": spearmanr(scores[heavier], -returns[heavier])[0],
        "pendulum_return": returns[heavier][0],
        "pendulum_demonstrator_return": float(np.mean([earned for _, earned in takes])),
    }
