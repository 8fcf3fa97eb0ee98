"""`make eval`: prints the accuracy figures of each set."""

import argparse
from collections import defaultdict

from evaluation.figures import Outcome, sample_outcomes, server_outcomes


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evaluation", description=__doc__)
    parser.add_argument("--development", action="store_true", help="leave out the held-out set")
    parser.add_argument("--misses", action="store_true", help="list the development set's misses, never the other's")
    parser.add_argument("--no-servers", action="store_true", help="score the samples alone, which installs nothing")
    options = parser.parse_args()
    for set_name in ["development"] if options.development else ["development", "held-out"]:
        outcomes = list(sample_outcomes(set_name))
        if not options.no_servers:
            outcomes += server_outcomes(set_name)
        print(f"\n{set_name.capitalize()} set")
        _print_figures(outcomes, with_misses=options.misses and set_name == "development")


def _print_figures(outcomes: list[Outcome], *, with_misses: bool) -> None:
    by_measure = defaultdict(list)
    for outcome in outcomes:
        by_measure[outcome.measure].append(outcome)
    for measure, cases in by_measure.items():
        count = sum(case.counts for case in cases)
        print(f"  {measure:42}{count:4} of {len(cases):<4}{count / len(cases):7.1%}")
        for case in cases:
            if with_misses and not case.is_right:
                print(f"      {case.case}")


if __name__ == "__main__":
    main()
