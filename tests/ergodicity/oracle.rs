//! Random small models, and the slow and obvious way to compute with them.

use std::collections::HashMap;

use beliefq::model::{Builder, Entries, Pomdp};
use dashu_ratio::RBig;
use proptest::collection::vec;
use proptest::prelude::*;

pub type Matrix = Vec<Vec<RBig>>;
pub type Word = Vec<(usize, usize)>;

/// A model and a policy whose rows are small whole weights, which makes coincidences common.
#[derive(Clone, Debug)]
pub struct Small {
    pub transitions: Vec<Vec<Vec<u64>>>,
    pub emissions: Vec<Vec<Vec<u64>>>,
    pub start: Vec<u64>,
    pub policy: Vec<u64>,
}

fn weights(length: usize, zeros: u32) -> impl Strategy<Value = Vec<u64>> {
    let weight = prop_oneof![zeros => Just(0), 4 => 1..3u64];
    (vec(weight, length), 0..length).prop_map(|(mut row, place)| {
        row[place] += u64::from(row.iter().all(|&weight| weight == 0));
        row
    })
}

pub fn small() -> impl Strategy<Value = Small> {
    (1..=5usize, 1..=2usize, 1..=3usize, 1..16u32, 1..16u32).prop_flat_map(|(n, a, z, p, o)| {
        let table = |width, zeros| vec(vec(weights(width, zeros), n), a);
        (table(n, p), table(z, o), weights(n, 2), weights(a, 1)).prop_map(
            |(transitions, emissions, start, policy)| Small {
                transitions,
                emissions,
                start,
                policy,
            },
        )
    })
}

fn share(row: &[u64], column: usize) -> RBig {
    RBig::from(row[column]) / RBig::from(row.iter().sum::<u64>())
}

impl Small {
    pub fn model(&self) -> Pomdp {
        let fill = |weights: &[u64], row: &mut Entries| {
            for (column, &weight) in weights.iter().enumerate() {
                row.add_fraction(column, weight, weights.iter().sum());
            }
        };
        Builder::new("small", self.start.len(), self.policy.len(), self.emissions[0][0].len())
            .start(|row| fill(&self.start, row))
            .transitions(|action, state, row| fill(&self.transitions[action][state], row))
            .emissions(|action, next, row| fill(&self.emissions[action][next], row))
            .build()
            .unwrap()
    }

    pub fn float_policy(&self) -> Vec<f64> {
        self.policy.iter().map(|&weight| weight as f64).collect()
    }

    /// The same model with its states in this order, and its actions and observations reversed.
    pub fn relabelled(&self, order: &[usize]) -> Self {
        let states = |row: &Vec<u64>| order.iter().map(|&x| row[x]).collect::<Vec<_>>();
        let reversed = |row: &Vec<u64>| row.iter().rev().copied().collect::<Vec<_>>();
        let table = |table: &[Vec<Vec<u64>>], row: &dyn Fn(&Vec<u64>) -> Vec<u64>| {
            table.iter().rev().map(|rows| order.iter().map(|&x| row(&rows[x])).collect()).collect()
        };
        Self {
            transitions: table(&self.transitions, &states),
            emissions: table(&self.emissions, &reversed),
            start: states(&self.start),
            policy: reversed(&self.policy),
        }
    }

    fn played(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.policy.len()).filter(|&action| self.policy[action] > 0)
    }

    fn letters(&self) -> Word {
        self.played().flat_map(|a| (0..self.emissions[0][0].len()).map(move |z| (a, z))).collect()
    }

    /// The states that are one step from these.
    pub fn after(&self, set: &[usize]) -> Vec<usize> {
        let enters =
            |y: &usize| set.iter().any(|&x| self.played().any(|a| self.transitions[a][x][*y] > 0));
        (0..self.start.len()).filter(enters).collect()
    }

    pub fn closure(&self, mut set: Vec<usize>) -> Vec<usize> {
        for _ in 0..self.start.len() {
            set.extend(self.after(&set));
            set.sort_unstable();
            set.dedup();
        }
        set
    }

    pub fn reachable(&self) -> Vec<usize> {
        self.closure((0..self.start.len()).filter(|&x| self.start[x] > 0).collect())
    }

    /// The closed classes among the reachable states.
    pub fn classes(&self) -> Vec<Vec<usize>> {
        let mut sets: Vec<_> =
            self.reachable().into_iter().map(|x| self.closure(vec![x])).collect();
        sets.retain(|set| set.iter().all(|&y| self.closure(vec![y]) == *set));
        sets.sort();
        sets.dedup();
        sets
    }

    /// The period of a closed class: the gap between late returns to one of its states.
    pub fn period(&self, class: &[usize]) -> usize {
        let sets = std::iter::successors(Some(vec![class[0]]), |set| Some(self.after(set)));
        let mut returns = sets.enumerate().skip(30).filter(|(_, set)| set.contains(&class[0]));
        let first = returns.next().unwrap().0;
        returns.next().unwrap().0 - first
    }

    pub fn has_distinguishable_state(&self) -> bool {
        let reachable = self.reachable();
        self.letters().into_iter().any(|(a, z)| {
            reachable.iter().any(|&star| {
                reachable.iter().any(|&x| self.transitions[a][x][star] > 0)
                    && reachable.iter().all(|&y| {
                        share(&self.emissions[a][y], z) == RBig::from(u8::from(y == star))
                    })
            })
        })
    }

    pub fn vertex(&self, state: usize) -> Vec<RBig> {
        (0..self.start.len()).map(|x| RBig::from(u8::from(x == state))).collect()
    }

    fn step(&self, row: &[RBig], (a, z): (usize, usize)) -> Vec<RBig> {
        let entry = |y| {
            let terms = row.iter().enumerate().filter(|(_, mass)| !mass.is_zero());
            sum(terms.map(|(x, mass)| mass * share(&self.transitions[a][x], y)))
                * share(&self.emissions[a][y], z)
        };
        (0..row.len()).map(entry).collect()
    }

    /// These rows of `M(w)`.
    pub fn product(&self, rows: &[usize], word: &[(usize, usize)]) -> Matrix {
        rows.iter()
            .map(|&x| word.iter().fold(self.vertex(x), |row, &l| self.step(&row, l)))
            .collect()
    }

    /// Every word of one to `longest` letters.
    pub fn words(&self, longest: usize) -> Vec<Word> {
        let longer = |words: &Vec<Word>| {
            Some(
                words
                    .iter()
                    .flat_map(|w| self.letters().into_iter().map(move |l| [&w[..], &[l]].concat()))
                    .collect(),
            )
        };
        std::iter::successors(Some(vec![Word::new()]), longer)
            .skip(1)
            .take(longest)
            .flatten()
            .collect()
    }

    /// The belief after a word, if it is a reset word.
    pub fn reset_belief(&self, class: &[usize], word: &[(usize, usize)]) -> Option<Vec<RBig>> {
        let beliefs = |rows| self.product(rows, word).into_iter().filter_map(normalised);
        let (reachable, belief) = (self.reachable(), beliefs(class).next()?);
        let mut others = self.product(&reachable, word).into_iter().filter_map(normalised);
        others.all(|other| other == belief).then_some(belief)
    }

    pub fn is_subrectangular(&self, class: &[usize], word: &[(usize, usize)]) -> bool {
        let zeros = |row: &Vec<RBig>| row.iter().map(RBig::is_zero).collect::<Vec<_>>();
        let mut patterns: Vec<_> = self.product(class, word).iter().map(zeros).collect();
        patterns.retain(|zeros| zeros.contains(&false));
        patterns.dedup();
        patterns.len() == 1
    }

    /// The law of the belief, one step later.
    pub fn advance(&self, law: &HashMap<Vec<RBig>, RBig>) -> HashMap<Vec<RBig>, RBig> {
        let mut next = HashMap::new();
        for (belief, mass) in law {
            for letter in self.letters() {
                let row = self.step(belief, letter);
                let chance = sum(row.iter().cloned()) * share(&self.policy, letter.0) * mass;
                if let Some(belief) = normalised(row) {
                    *next.entry(belief).or_insert(RBig::ZERO) += chance;
                }
            }
        }
        next
    }
}

pub fn sum(terms: impl Iterator<Item = RBig>) -> RBig {
    terms.fold(RBig::ZERO, |sum, term| sum + term)
}

pub fn normalised(row: Vec<RBig>) -> Option<Vec<RBig>> {
    let total = sum(row.iter().cloned());
    (!total.is_zero()).then(|| row.into_iter().map(|entry| entry / &total).collect())
}
