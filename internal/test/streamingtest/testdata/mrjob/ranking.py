"""An ordinary mrjob job: a combiner, two steps and counters."""
from collections.abc import Iterator

from mrjob.job import MRJob
from mrjob.step import MRStep


class Ranking(MRJob):
    def steps(self) -> list[MRStep]:
        return [MRStep(mapper=self.split, combiner=self.add, reducer=self.by_initial), MRStep(reducer=self.commonest)]

    def split(self, _: None, line: str) -> Iterator[tuple[str, int]]:
        self.increment_counter("input", "lines")
        if line == "poison":
            raise ValueError("cannot swallow " + line)
        for word in line.split():
            yield word, 1

    def add(self, word: str, counts: Iterator[int]) -> Iterator[tuple[str, int]]:
        yield word, sum(counts)

    def by_initial(self, word: str, counts: Iterator[int]) -> Iterator[tuple[str, tuple[int, str]]]:
        yield word[0], (sum(counts), word)

    def commonest(self, initial: str, words: Iterator[list[int | str]]) -> Iterator[tuple[str, list[int | str]]]:
        self.increment_counter("output", "initials")
        yield initial, max(words)


if __name__ == "__main__":
    Ranking.run()
