//! Laws that hold on every model, tried on random small ones.

use std::collections::HashMap;

use beliefq::ergodicity::{Effort, Summary, Verdict, WitnessKind, quick};
use dashu_ratio::RBig;
use nalgebra::DMatrix;
use proptest::prelude::*;

use crate::common::seeded;
use crate::oracle::{Small, Word, normalised, small, sum};

fn summary(small: &Small, effort: Effort) -> Summary {
    quick(&small.model(), &small.float_policy(), effort).unwrap()
}

fn witness_word(small: &Small, summary: &Summary) -> Word {
    let (model, word) = (small.model(), &summary.witness.as_ref().unwrap().word);
    let (actions, observations) = (model.actions(), model.observations());
    word.iter()
        .map(|s| (actions.find(&s.action).unwrap(), observations.find(&s.observation).unwrap()))
        .collect()
}

/// Two copies of a model that every step keeps or swaps, with a few weights then changed. Its
/// products rarely have rank one, which leads past the reset words to the later verdicts.
fn doubled() -> impl Strategy<Value = Small> {
    let halves = small().prop_filter("small when doubled", |half| half.start.len() <= 3);
    (halves, any::<u64>(), 0..3u64).prop_map(|(half, swaps, change)| {
        let n = half.start.len();
        let mut transitions = vec![vec![vec![0; 2 * n]; 2 * n]; half.policy.len()];
        for (a, rows) in transitions.iter_mut().enumerate() {
            for (x, y) in (0..2 * n).flat_map(|x| (0..n).map(move |y| (x, y))) {
                let swap = (swaps >> (a * 9 + x % n * 3 + y)) as usize;
                let weight = half.transitions[a][x % n][y];
                rows[x][y + n * ((x / n + swap) % 2)] =
                    weight * if x + y == 0 { 1 + change } else { 1 };
            }
        }
        let emissions = half.emissions.iter().map(|rows| [&rows[..], rows].concat()).collect();
        Small { transitions, emissions, start: half.start.repeat(2), policy: half.policy }
    })
}

fn any_model() -> impl Strategy<Value = Small> {
    prop_oneof![3 => small(), 1 => doubled()]
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn verdicts_survive_relabelling(
        (small, order) in any_model().prop_flat_map(|small| {
            let order = Just((0..small.start.len()).collect::<Vec<_>>()).prop_shuffle();
            (Just(small), order)
        })
    ) {
        let [this, that] = [small.relabelled(&order), small].map(|m| summary(&m, Effort::Full));
        prop_assert_eq!(this.verdict, that.verdict);
        prop_assert_eq!(this.theorem2, that.theorem2);
        prop_assert_eq!(this.uniform_refuted, that.uniform_refuted);
        prop_assert_eq!(this.hidden_chain, that.hidden_chain);
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn verdicts_agree_with_brute_force(small in any_model()) {
        let (found, classes) = (summary(&small, Effort::Full), small.classes());
        let period = (classes.len() == 1).then(|| small.period(&classes[0]));
        prop_assert_eq!(&found.reachable, &small.reachable());
        prop_assert_eq!(found.hidden_chain.closed_classes, classes.len());
        prop_assert_eq!(found.hidden_chain.period, period);
        let primitive = period == Some(1) && classes[0] == found.reachable;
        prop_assert_eq!(found.theorem2, primitive && small.has_distinguishable_state());
        prop_assert!(!found.theorem2 || found.verdict == Verdict::UniformlyErgodic);
        if period != Some(1) {
            prop_assert_eq!(found.verdict, Verdict::NotErgodic);
            return Ok(());
        }
        let (class, words) = (&classes[0], small.words(3));
        for word in &words {
            if small.reset_belief(class, word).is_some() {
                prop_assert_eq!(found.verdict, Verdict::UniformlyErgodic);
                prop_assert!(word.len() > 1 || found.resets.iter().any(|reset| reset.word == *word));
            } else if small.is_subrectangular(class, word) {
                prop_assert!(matches!(found.verdict, Verdict::UniformlyErgodic | Verdict::WeaklyErgodic));
            }
        }
        for reset in &found.resets {
            let belief = small.reset_belief(class, &reset.word).expect("a reset word");
            let belief: Vec<_> = belief.iter().map(|p| p.to_f64().value()).collect();
            prop_assert!(reset.belief.is_same(&beliefq::mdp::Vector::from_dense(&belief)));
            prop_assert!(reset.word.iter().all(|&(action, _)| small.policy[action] > 0));
        }
        check_witness(&small, class, &found);
        let hasty = summary(&small, Effort::Quick).verdict;
        let weaker = (hasty, found.verdict) == (Verdict::WeaklyErgodic, Verdict::UniformlyErgodic);
        prop_assert!(hasty == found.verdict || hasty == Verdict::Undecided || weaker);
    }

    #[test]
    fn the_doeblin_bound_bounds_the_exact_distance(small in small(), quickly: bool) {
        let found = summary(&small, if quickly { Effort::Quick } else { Effort::Full });
        let Some(doeblin) = found.doeblin.filter(|doeblin| doeblin.steps <= 4) else { return Ok(()) };
        let mass = doeblin.exact_mass.map_or(RBig::try_from(doeblin.mass).unwrap(), |m| m.parse().unwrap());
        prop_assert!(mass > RBig::ZERO && doeblin.mass <= mass.to_f64().value());
        let mut starts: Vec<_> = found.reachable.iter().map(|&x| small.vertex(x)).collect();
        starts.extend(normalised(small.start.iter().map(|&weight| weight.into()).collect()));
        let mut laws: Vec<_> = starts.into_iter().map(|b| HashMap::from([(b, RBig::ONE)])).collect();
        for time in 1..=4 {
            laws = laws.iter().map(|law| small.advance(law)).collect();
            // One minus the mass that all the laws share is at least the distance of any two.
            let least = |b| laws.iter().map(|law| law.get(b).cloned().unwrap_or(RBig::ZERO)).min();
            let distance = RBig::ONE - sum(laws[0].keys().filter_map(least));
            let blocks = 0..time / doeblin.steps;
            prop_assert!(distance <= blocks.fold(RBig::ONE, |bound, _| bound * (RBig::ONE - &mass)));
        }
    }
}

fn check_witness(small: &Small, class: &[usize], found: &Summary) {
    let Some(witness) = &found.witness else { return };
    let word = witness_word(small, found);
    match &witness.kind {
        WitnessKind::Reset { .. } => assert!(small.reset_belief(class, &word).is_some()),
        WitnessKind::Subrectangular { .. } => assert!(small.is_subrectangular(class, &word)),
        WitnessKind::Dominant { .. } => {
            let rows = small.product(class, &word);
            let entry = |i: usize, j: usize| rows[i][class[j]].to_f64().value();
            let mut power = DMatrix::from_fn(class.len(), class.len(), entry);
            for _ in 0..30 {
                power = &power * &power;
                power /= power.max();
            }
            assert_eq!(power.rank(1e-6), 1, "the powers tend to rank one");
        }
        WitnessKind::ClosedBeliefSets { sets } => {
            let (model, mut all) = (small.model(), Vec::new());
            for set in sets {
                let mut law = HashMap::new();
                for named in set {
                    let mut belief = vec![RBig::ZERO; small.start.len()];
                    for (state, share) in &named.0 {
                        belief[model.states().find(state).unwrap()] = share.parse().unwrap();
                    }
                    assert!(!all.contains(&belief), "the sets are disjoint");
                    all.push(belief.clone());
                    law.insert(belief, RBig::ONE);
                }
                assert!(small.advance(&law).keys().all(|next| law.contains_key(next)));
            }
        }
        other => panic!("one aperiodic class has no such witness: {other:?}"),
    }
}
