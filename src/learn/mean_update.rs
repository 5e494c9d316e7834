//! The zero of a rule's mean update on a finite chain, which is the only limit that it can have.
//! The rule is asked for its own targets, so this serves a program's own rules too.

use nalgebra::{DMatrix, DVector, Dyn, LU};

use super::course::Course;
use super::fixed_point::{Search, sup_distance, sup_norm};
use super::graph::END;
use super::law;
use super::plan::Plan;
use super::rule::{Baseline, Rule, Spread, Step};
use crate::features::Weights;
use crate::mdp::{Mdp, Vector};
use crate::{Monitor, Result};

/// With more anchors than this, factorising their overlap takes too long.
const MOST_ANCHORS: usize = 1200;

type Factors = LU<f64, Dyn, Dyn>;

/// What was found of a limit.
pub struct Zero {
    pub theta: Vec<f64>,
    /// The largest real part of an eigenvalue of the mean update there, if there are few enough
    /// components to compute it. Above 0, the rule is driven away from its limit.
    pub growth_rate: Option<f64>,
    /// Whether the visited states tell all the anchors that they reach apart.
    pub unique: bool,
}

pub struct MeanUpdate<'a> {
    course: &'a Course,
    plan: &'a Plan,
    rule: &'a dyn Rule,
    actions: usize,
    discount: f64,
    /// The rule's weights `g` at each node.
    weights: Vec<Vector>,
}

impl<'a> MeanUpdate<'a> {
    pub fn new(mdp: &dyn Mdp, course: &'a Course, plan: &'a Plan, rule: &'a dyn Rule) -> Self {
        let weights = (0..course.sites.len()).map(|node| match course.kernel {
            Some(kernel) => {
                let near = course.sites.near(node).iter();
                near.map(|&(distance, anchor)| (anchor, kernel.weight(distance))).collect()
            }
            None => course.sites.features(node).iter().collect(),
        });
        Self {
            course,
            plan,
            rule,
            actions: mdp.actions(),
            discount: mdp.discount(),
            weights: weights.collect(),
        }
    }

    /// `None` if the chain has no single invariant law, or the search does not settle.
    pub fn zero(&self, monitor: &dyn Monitor) -> Result<Option<Zero>> {
        let anchors = self.course.features.anchors().len();
        let mut theta = vec![self.plan.initial; anchors * self.actions];
        let work = self.course.graph.successors.outcomes.len() + anchors * anchors / 8;
        let affordable = 400_000_000 / (work * if self.plan.lambda > 0.0 { 20 } else { 1 });
        let mut iterations = affordable.min(200 + (200.0 / (1.0 - self.discount)) as usize);
        // A behaviour that follows θ moves the law, so the two are found in turn.
        while iterations > 0 {
            let Some(law) =
                law::invariant(self.course, &self.look(&theta).1, self.actions, monitor)?
            else {
                break;
            };
            let Some((overlap, unique)) = self.overlap(&law) else { break };
            let search = Search { tolerance: 1e-11, iterations, monitor };
            let next = search.run(theta.clone(), |theta, next| {
                let mut drift =
                    DMatrix::from_row_slice(anchors, self.actions, &self.drift(theta, &law));
                overlap.iter().for_each(|overlap| _ = overlap.solve_mut(&mut drift));
                next.iter_mut()
                    .zip(theta)
                    .zip(&drift.transpose())
                    .for_each(|((next, x), step)| *next = x + step);
            })?;
            let Some(next) = next else { break };
            if self.plan.behaviour.is_fixed()
                || sup_distance(&theta, &next) <= 1e-8 * sup_norm(&next)
            {
                return Ok(Some(Zero {
                    growth_rate: self.growth_rate(&next, &law),
                    theta: next,
                    unique,
                }));
            }
            (theta, iterations) = (next, iterations * 9 / 10);
        }
        Ok(None)
    }

    /// `Q_θ` and the behaviour policy, by node and action.
    fn look(&self, theta: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let weights = Weights::new(theta, self.actions);
        let mut policy = self.plan.behaviour.initial(self.actions).repeat(self.course.sites.len());
        let mut values = vec![0.0; policy.len()];
        let rows = values.chunks_mut(self.actions).zip(policy.chunks_mut(self.actions));
        for (node, (values, policy)) in rows.enumerate() {
            weights.values(self.course.sites.features(node), values);
            self.plan.behaviour.respond(values, policy);
        }
        (values, policy)
    }

    /// The mean target of each node and action that the law gives weight to.
    fn targets(&self, theta: &[f64], (values, policy): (&[f64], &[f64]), law: &[f64]) -> Vec<f64> {
        let (graph, actions) = (&self.course.graph, self.actions);
        let (ended, initial) = (vec![0.0; actions], self.plan.behaviour.initial(actions));
        let mut at_cluster = initial.clone();
        let mut targets = vec![0.0; values.len()];
        for (component, mean) in targets.iter_mut().enumerate() {
            let node = component / actions;
            let Some(first) = graph.first_row(node).filter(|_| law[node] > 0.0) else { continue };
            let (reward, successors) = graph.successors.row(first + component % actions);
            let target = |next: &[f64], behaviour: &[f64]| {
                let step = Step { reward, discount: self.discount, next, behaviour, taken: 0.0 };
                self.rule.target(&Step { taken: step.expected(), ..step })
            };
            for (probability, &next) in successors {
                let row = |index: usize| index * actions..(index + 1) * actions;
                if next == END {
                    *mean += probability * target(&ended, &initial);
                } else if self.rule.spread() == Spread::Cluster {
                    for (cluster, share) in self.course.sites.features(next as usize).iter() {
                        self.plan.behaviour.respond(&theta[row(cluster)], &mut at_cluster);
                        *mean += probability * share * target(&theta[row(cluster)], &at_cluster);
                    }
                } else {
                    *mean += probability
                        * target(&values[row(next as usize)], &policy[row(next as usize)]);
                }
            }
        }
        targets
    }

    /// The mean update of each component, over the mean weight that it is given.
    fn drift(&self, theta: &[f64], law: &[f64]) -> Vec<f64> {
        let (values, policy) = self.look(theta);
        let mut errors = self.targets(theta, (&values, &policy), law);
        let own = self.rule.baseline() == Baseline::Anchor;
        if !own {
            errors.iter_mut().zip(&values).for_each(|(error, value)| *error -= value);
            errors = self.through_traces(errors, &policy);
        }
        let (mut sums, mut masses) = (vec![0.0; theta.len()], vec![0.0; theta.len()]);
        for (node, weights) in self.weights.iter().enumerate().filter(|&(node, _)| law[node] > 0.0)
        {
            for (anchor, weight) in weights.iter() {
                for action in 0..self.actions {
                    let (from, to) = (node * self.actions + action, anchor * self.actions + action);
                    let mass = law[node] * policy[from] * weight;
                    sums[to] += mass * (errors[from] - if own { theta[to] } else { 0.0 });
                    masses[to] += mass.abs();
                }
            }
        }
        sums.iter()
            .zip(masses)
            .map(|(sum, mass)| if mass > 0.0 { sum / mass } else { 0.0 })
            .collect()
    }

    /// Adds to each error those that follow it, as its trace will weigh them.
    fn through_traces(&self, errors: Vec<f64>, policy: &[f64]) -> Vec<f64> {
        let decay = self.discount * self.plan.lambda * (1.0 - self.course.restart);
        let (graph, mut sums) = (&self.course.graph, errors.clone());
        for _ in 0..((1e-13f64).ln() / decay.ln()).ceil() as usize {
            let rows = sums.chunks(self.actions).zip(policy.chunks(self.actions));
            let ahead: Vec<f64> = rows
                .map(|(sums, policy)| sums.iter().zip(policy).map(|(x, p)| x * p).sum())
                .collect();
            for (component, sum) in sums.iter_mut().enumerate() {
                let Some(first) = graph.first_row(component / self.actions) else { continue };
                let successors = graph.successors.row(first + component % self.actions).1;
                let later: f64 =
                    successors.map(|(p, &next)| p * ahead.get(next as usize).unwrap_or(&0.0)).sum();
                *sum = errors[component] + decay * later;
            }
        }
        sums
    }

    /// How much a change in each anchor's value moves each anchor's baseline, factorised, unless
    /// it is the identity; and whether it is far from singular. Dividing the drift by it finds a
    /// zero even where the rule itself is driven away.
    fn overlap(&self, law: &[f64]) -> Option<(Option<Factors>, bool)> {
        const RIDGE: f64 = 1e-6;
        let anchors = self.course.features.anchors().len();
        if self.rule.baseline() == Baseline::Anchor
            || self.course.kernel.is_some_and(|kernel| kernel.is_sharp())
        {
            return Some((None, true));
        }
        let sites =
            || (0..).zip(&self.weights).map(|(node, g)| (g, self.course.sites.features(node)));
        let pairs = sites().map(|(g, features)| g.blocks.len() * features.blocks.len());
        if anchors > MOST_ANCHORS || pairs.sum::<usize>() > 20_000_000 {
            return None;
        }
        let (mut overlap, mut masses) =
            (DMatrix::zeros(anchors, anchors), DVector::<f64>::zeros(anchors));
        for ((weights, features), share) in sites().zip(law) {
            for (i, weight) in weights.iter() {
                masses[i] += share * weight.abs();
                features
                    .iter()
                    .for_each(|(j, feature)| overlap[(i, j)] += share * weight * feature);
            }
        }
        for (i, &mass) in masses.iter().enumerate() {
            overlap
                .row_mut(i)
                .iter_mut()
                .for_each(|entry: &mut f64| *entry /= if mass > 0.0 { mass } else { 1.0 });
            overlap[(i, i)] += if mass > 0.0 { RIDGE } else { 1.0 };
        }
        let factors = overlap.lu();
        let unique = factors.u().diagonal().amin() > 20.0 * RIDGE;
        Some((Some(factors), unique))
    }

    fn growth_rate(&self, theta: &[f64], law: &[f64]) -> Option<f64> {
        let (size, nudge) = (theta.len(), 1e-7 * sup_norm(theta).max(1e-100));
        let affordable =
            size <= 150 && size * self.course.graph.successors.outcomes.len() <= 20_000_000;
        if !affordable
            || !self.plan.behaviour.is_fixed()
            || self.rule.baseline() == Baseline::Anchor
        {
            return None;
        }
        let at_zero = DVector::from_vec(self.drift(theta, law));
        let column = |component: usize| {
            let mut moved = theta.to_vec();
            moved[component] += nudge;
            (DVector::from_vec(self.drift(&moved, law)) - &at_zero) / nudge
        };
        let jacobian = DMatrix::from_columns(&(0..size).map(column).collect::<Vec<_>>());
        let eigenvalues = jacobian.try_schur(1e-10, 10_000)?.complex_eigenvalues();
        eigenvalues
            .iter()
            .map(|eigenvalue| eigenvalue.re)
            .reduce(f64::max)
            .filter(|rate| rate.is_finite())
    }
}
