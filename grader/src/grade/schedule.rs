//! Decides which test runs next.
//!
//! All shown tests, whose details the reader sees, run before the hidden tests. Otherwise a secret
//! test could leave a trace, such as used process ids, for a later test to show.
//!
//! Under a time limit, a group that loops for ever must not use up a correct group's time. So
//! groups take turns, and a test that outlasts its turn is run again later with a longer turn. A
//! shown test that would delay the hidden tests too long is put off, and is then hidden too.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

use crate::kinds::Turn;

/// The first turns of all groups together may take the time limit divided by this.
const FIRST_TURNS_DIVISOR: u32 = 10;
const SHORTEST_TURN: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
pub struct ScheduledTest {
    pub group: usize,
    /// How many groups call the code that the test exercises.
    pub callers: usize,
    pub cpu_time: Duration,
    pub is_shown: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TurnEnding {
    /// The test has a verdict, other than that it timed out.
    Judged,
    /// The test used up its own limit.
    TimedOut,
    /// The test was given less than its own CPU limit and may have failed only for that reason, so
    /// it must run again for longer.
    CutShort,
}

/// The turns that one group has had.
#[derive(Default)]
struct History {
    timeouts: usize,
    /// A running turn counts with its whole allowance, so that other threads pick other groups.
    time_used: Duration,
    longest_turn: Duration,
    /// The CPU time that the group's next turn may take.
    allowance: Duration,
}

pub struct Schedule {
    entries: Vec<ScheduledTest>,
    waiting: Vec<usize>,
    groups: HashMap<usize, History>,
    time_limit: Option<Duration>,
    has_begun_hidden: bool,
}

impl Schedule {
    pub fn new(entries: Vec<ScheduledTest>, time_limit: Option<Duration>) -> Self {
        let mut waiting: Vec<_> = (0..entries.len()).collect();
        if time_limit.is_none() {
            // What others call goes first, since its failure explains theirs. Then come the longest
            // tests, so that no long test is left running alone at the end.
            waiting.sort_by_key(|&test| Reverse((entries[test].callers, entries[test].cpu_time)));
        }
        let mut groups: HashMap<_, _> =
            entries.iter().map(|entry| (entry.group, History::default())).collect();
        let shares = FIRST_TURNS_DIVISOR * groups.len().max(1) as u32;
        let allowance = time_limit.map_or(Duration::MAX, |limit| SHORTEST_TURN.max(limit / shares));
        groups.values_mut().for_each(|history| history.allowance = allowance);
        Self { entries, waiting, groups, time_limit, has_begun_hidden: false }
    }

    /// Returns the turn to begin at time `elapsed`. Hidden tests wait for [`Self::begin_hidden`].
    pub fn next(&mut self, elapsed: Duration) -> Option<Turn> {
        let mut ready = self.waiting.iter().enumerate().filter(|&(_, &test)| {
            self.has_begun_hidden || self.may_run_shown(self.entries[test], elapsed)
        });
        let (place, _) = match self.time_limit {
            None => ready.next(),
            Some(_) => ready.min_by_key(|&(_, &test)| {
                let history = &self.groups[&self.entries[test].group];
                (history.timeouts, history.time_used)
            }),
        }?;
        let test = self.waiting.remove(place);
        let ScheduledTest { group, cpu_time, .. } = self.entries[test];
        let history = self.groups.entry(group).or_default();
        let cpu_time = cpu_time.min(history.allowance);
        history.time_used += cpu_time;
        Some(Turn { test, cpu_time, is_shown: !self.has_begun_hidden })
    }

    /// Whether a shown test may still begin. Half of the time is kept for hidden tests, and three
    /// quarters if this test's group has timed out before.
    fn may_run_shown(&self, entry: ScheduledTest, elapsed: Duration) -> bool {
        let leaves_enough = |limit: Duration| {
            let history = &self.groups[&entry.group];
            // The next turn may be twice as long as any so far.
            elapsed + 2 * history.longest_turn <= limit / if history.timeouts == 0 { 2 } else { 4 }
        };
        entry.is_shown
            && (self.time_limit.is_none_or(leaves_enough)
                || self.entries.iter().all(|entry| entry.is_shown))
    }

    /// Records a turn, which `took` that long by the clock.
    pub fn finish(&mut self, turn: &Turn, took: Duration, ending: TurnEnding) {
        let history = self.groups.entry(self.entries[turn.test].group).or_default();
        history.time_used = history.time_used - turn.cpu_time + took;
        history.longest_turn = history.longest_turn.max(took);
        match ending {
            TurnEnding::Judged => {}
            TurnEnding::TimedOut => history.timeouts += 1,
            TurnEnding::CutShort => {
                history.allowance = history.allowance.max(2 * turn.cpu_time);
                self.waiting.push(turn.test);
            }
        }
    }

    /// Lets hidden tests run, and returns the shown tests that were put off. Call it between turns.
    pub fn begin_hidden(&mut self) -> Vec<usize> {
        self.has_begun_hidden = true;
        self.waiting.iter().copied().filter(|&test| self.entries[test].is_shown).collect()
    }

    pub fn abandon(&mut self) {
        self.waiting.clear();
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    const ENDLESS: f64 = 1e6;

    /// `count` tests of one group, with times in seconds.
    #[derive(Clone, Copy)]
    struct SimulatedTests {
        group: usize,
        count: usize,
        is_shown: bool,
        limit: f64,
        needs: f64,
    }

    fn public(group: usize, count: usize, needs: f64) -> SimulatedTests {
        SimulatedTests { group, count, is_shown: true, limit: 3.0, needs }
    }

    fn secret(group: usize, count: usize, needs: f64) -> SimulatedTests {
        SimulatedTests { is_shown: false, ..public(group, count, needs) }
    }

    #[derive(Default)]
    struct Simulation {
        /// How many tests of each group passed in time.
        passed: BTreeMap<usize, usize>,
        timed_out: usize,
        put_off: usize,
        order: Vec<usize>,
    }

    /// Runs a schedule on one job, by a simulated clock.
    fn simulate(groups: &[SimulatedTests], time_limit: Option<f64>) -> Simulation {
        let seconds = Duration::from_secs_f64;
        let tests: Vec<_> = groups.iter().flat_map(|group| vec![*group; group.count]).collect();
        let entry = |&SimulatedTests { group, is_shown, limit, .. }| ScheduledTest {
            group,
            callers: 0,
            is_shown,
            cpu_time: seconds(limit),
        };
        let mut schedule =
            Schedule::new(tests.iter().map(entry).collect(), time_limit.map(seconds));
        let (mut now, mut simulation) = (Duration::ZERO, Simulation::default());
        for is_hidden in [false, true] {
            if is_hidden {
                simulation.put_off = schedule.begin_hidden().len();
            }
            while let Some(turn) = schedule.next(now) {
                let test = tests[turn.test];
                assert_eq!(turn.is_shown, !is_hidden);
                assert!(test.is_shown || is_hidden, "a secret test ran among the shown ones");
                let took = turn.cpu_time.min(seconds(test.needs));
                now += took;
                if time_limit.is_some_and(|limit| now > seconds(limit)) {
                    return simulation;
                }
                let ending = if took == seconds(test.needs) {
                    *simulation.passed.entry(test.group).or_default() += 1;
                    TurnEnding::Judged
                } else if took == seconds(test.limit) {
                    simulation.timed_out += 1;
                    TurnEnding::TimedOut
                } else {
                    TurnEnding::CutShort
                };
                simulation.order.push(turn.test);
                schedule.finish(&turn, took, ending);
            }
        }
        simulation
    }

    #[test]
    fn without_a_time_limit_each_test_runs_once_with_the_longest_of_each_kind_first() {
        let long = |tests| SimulatedTests { limit: 60.0, ..tests };
        let groups = [
            public(0, 2, ENDLESS),
            long(public(1, 1, ENDLESS)),
            secret(0, 1, 1.0),
            long(secret(1, 1, 1.0)),
        ];
        let simulation = simulate(&groups, None);
        assert_eq!((simulation.order, simulation.put_off), (vec![2, 0, 1, 4, 3], 0));
    }

    #[test]
    fn a_right_function_earns_its_public_and_secret_points_whatever_stands_before_it() {
        let rivals = [
            vec![public(0, 80, ENDLESS)],
            vec![secret(0, 80, ENDLESS)],
            vec![public(0, 80, 2.9), secret(0, 80, 2.9)],
            vec![SimulatedTests { limit: 3600.0, ..public(0, 1, ENDLESS) }],
            (0..15).map(|group| public(group, 5, ENDLESS)).collect(),
        ];
        for (number, mut groups) in rivals.into_iter().enumerate() {
            groups.extend([public(99, 40, 0.005), secret(99, 40, 0.005)]);
            assert_eq!(simulate(&groups, Some(20.0)).passed[&99], 80, "rival {number}");
        }
    }

    #[test]
    fn a_function_that_has_timed_out_leaves_most_of_the_time_to_a_slow_right_one() {
        let simulation = simulate(&[public(0, 80, ENDLESS), secret(1, 35, 2.0)], Some(100.0));
        assert_eq!(simulation.passed[&1], 35);
        assert!(simulation.timed_out > 0 && simulation.put_off > 0);
    }

    #[test]
    fn tests_that_were_cut_short_or_put_off_still_earn_their_points() {
        let simulation = simulate(&[public(0, 6, 2.5), secret(1, 1, 0.1)], Some(20.0));
        assert!(simulation.order.len() > 7 && simulation.put_off > 0);
        assert_eq!(simulation.passed, BTreeMap::from([(0, 6), (1, 1)]));
    }

    #[test]
    fn nothing_is_put_off_if_there_is_time_or_no_hidden_test() {
        let simulation = simulate(&[public(0, 10, ENDLESS), secret(1, 10, 1.0)], Some(570.0));
        assert_eq!((simulation.put_off, simulation.timed_out, simulation.order.len()), (0, 10, 20));
        let simulation = simulate(&[public(0, 30, ENDLESS)], Some(100.0));
        assert_eq!((simulation.put_off, simulation.timed_out), (0, 30));
    }

    #[test]
    fn jobs_that_run_side_by_side_take_different_functions() {
        let entry = |group| ScheduledTest {
            group,
            callers: 0,
            cpu_time: Duration::from_secs(3),
            is_shown: true,
        };
        let mut schedule =
            Schedule::new([0, 0, 1].map(entry).into(), Some(Duration::from_secs(100)));
        let mut begin = || schedule.next(Duration::ZERO).map(|turn| turn.test);
        assert_eq!([begin(), begin(), begin(), begin()], [Some(0), Some(2), Some(1), None]);
    }
}
