//! The Bayes filter against enumeration of the hidden paths.

use beliefq::belief::{BeliefMdp, Filter, track};
use beliefq::mdp::{Mdp, Vector};
use beliefq::model::Pomdp;
use beliefq::{Error, Rng};
use proptest::prelude::*;

use crate::{assert_near, common};

/// A model of two actions, with about a third of its probabilities 0.
fn random_model(states: usize, observations: usize, seed: u64) -> Pomdp {
    let mut rng = Rng::stream(seed, "model", 0);
    let mut row = |length: usize| {
        let mut row: Vec<_> =
            (0..length).map(|_| rng.uniform() * rng.below(3).min(1) as f64).collect();
        row[rng.below(length)] += 0.1;
        let sum: f64 = row.iter().sum();
        row.into_iter().map(|x| x / sum).collect::<Vec<_>>()
    };
    let mut table =
        |width| (0..2).map(|_| (0..states).map(|_| row(width)).collect()).collect::<Vec<Vec<_>>>();
    let (transitions, emissions) = (table(states), table(observations));
    Pomdp::from_dense(&transitions, &emissions, &[row(states), row(states)], &row(states), 0.9)
        .unwrap()
}

/// The joint probability of the observations and each last state, summed over every hidden path.
fn enumerate(model: &Pomdp, history: &[(usize, usize)]) -> Vec<f64> {
    let states = model.states().len();
    let mut joint = vec![0.0; states];
    for code in 0..states.pow(history.len() as u32 + 1) {
        let path: Vec<_> =
            (0..=history.len()).map(|t| code / states.pow(t as u32) % states).collect();
        let step = |(&(action, z), pair): (&(usize, usize), &[usize])| {
            model.transition(action, pair[0]).get(pair[1]) * model.emission(action, pair[1]).get(z)
        };
        let along: f64 = history.iter().zip(path.windows(2)).map(step).product();
        joint[path[history.len()]] += model.start().get(path[0]) * along;
    }
    joint
}

proptest! {
    #![proptest_config(common::seeded(200))]

    #[test]
    fn the_filter_equals_enumeration(
        states in 1..10usize,
        seed: u64,
        history in prop::collection::vec((0..2usize, 0..3usize), 1..4),
    ) {
        let model = random_model(states, 3, seed);
        let (mut filter, mut belief, mut next) = (Filter::new(&model), model.start(), Vector::default());
        let mut likelihood = 1.0;
        for (step, &(action, z)) in (1..).zip(&history) {
            let joint = enumerate(&model, &history[..step]);
            let mut branched = (0.0, Vector::default());
            filter.branch(&belief, action, |seen, p, after| if seen == z { branched = (p, after.clone()) });
            let probability = filter.update(&belief, action, z, &mut next);
            prop_assert!((branched.0 - probability).abs() < 1e-14 && branched.1.is_same(&next));
            likelihood *= probability;
            assert_near(likelihood, joint.iter().sum(), 1e-14);
            let tracked = track(&model, &history[..step], None);
            if likelihood == 0.0 {
                let names_the_step = matches!(tracked, Err(Error::ImpossibleObservation { step: s, .. }) if s == step);
                prop_assert!(names_the_step);
                break;
            }
            let tracked = tracked.unwrap();
            assert_near(tracked.log_likelihood, likelihood.ln(), 1e-12);
            for (state, joint) in joint.iter().enumerate() {
                assert_near(next.get(state), joint / likelihood, 1e-12);
                assert_near(tracked.steps[step - 1].belief[state], joint / likelihood, 1e-12);
            }
            std::mem::swap(&mut belief, &mut next);
        }
    }
}

#[test]
fn drawn_beliefs_have_the_law_of_the_branches() {
    let model = random_model(9, 3, 5);
    let (mdp, mut law) = (BeliefMdp::new(&model).unwrap(), Vec::new());
    mdp.filter().branch(&model.start(), 0, |_, p, first| {
        mdp.filter().branch(first, 1, |_, q, second| law.push((p * q, second.clone(), 0.0)));
    });
    let (mut simulator, mut rng) = (mdp.simulator(), Rng::stream(1, "test", 0));
    let (start, mut first, mut second) = (model.start(), Vector::default(), Vector::default());
    for _ in 0..200_000 {
        simulator.step(&start, 0, &mut rng, &mut first);
        simulator.advance(&first, 1, true, &mut rng, &mut second);
        law.iter_mut().find(|(_, belief, _)| belief.is_same(&second)).unwrap().2 += 1.0 / 200_000.0;
    }
    law.iter().for_each(|&(probability, _, drawn)| assert_near(drawn, probability, 0.005));
}

#[test]
fn a_state_comes_back_from_below_the_smallest_float() {
    let tiger = beliefq::builtin::load("tiger").unwrap();
    let history = [vec![(0, 0); 2000], vec![(0, 1); 2000]].concat();
    let tracked = track(&tiger, &history, None).unwrap();
    assert_eq!(tracked.steps[1999].belief, [1.0, 0.0]);
    assert_near(tracked.steps[3999].belief[1], 0.5, 1e-9);
    assert_near(tracked.log_likelihood, 2000.0 * (0.85f64 * 0.15).ln(), 1e-8);
}
