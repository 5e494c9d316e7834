//! Learning along a trajectory, by any [`Rule`].

use fearless_simd::Simd;

use super::Algorithm;
use super::course::Course;
use super::driver::Learner;
use super::kernel::Kernel;
use super::parameters::{Change, Parameters};
use super::plan::Plan;
use super::rule::linear_q::LinearQ;
use super::rule::q_learning::QLearning;
use super::rule::{Baseline, Rule, Spread, Step};
use super::sites::Near;
use super::walker::{Place, Walker};
use crate::Rng;
use crate::mdp::lanes::vectorised;
use crate::mdp::{Mdp, Vector, View};
use crate::policy::Behaviour;

pub struct Trajectory<'a> {
    plan: &'a Plan,
    rule: &'a dyn Rule,
    discount: f64,
    walker: Walker<'a>,
    parameters: Parameters,
    here: Place,
    action: usize,
    /// The steps left before the next restart.
    lifetime: u64,
    /// `Q_θ` and the behaviour policy in the next state.
    values: Vec<f64>,
    probabilities: Vec<f64>,
    /// The anchors that were drawn to stand for this state and the next.
    clusters: [Vector; 2],
    rng: Rng,
}

impl<'a> Trajectory<'a> {
    pub fn new(
        mdp: &'a dyn Mdp,
        course: &'a Course,
        plan: &'a Plan,
        rule: &'a dyn Rule,
        start: &[f64],
        mut rng: Rng,
    ) -> Self {
        let probabilities = plan.behaviour.initial(mdp.actions());
        Self {
            plan,
            rule,
            discount: mdp.discount(),
            walker: Walker::new(mdp, course, Rng::stream(rng.bits(), "simulator", 0)),
            parameters: Parameters::new(start, mdp.actions(), mdp.discount() * plan.lambda),
            here: Place::Node(course.enter(false, &mut rng)),
            action: plan.behaviour.draw(&probabilities, &mut rng),
            lifetime: course.lifetime(&mut rng),
            values: vec![0.0; mdp.actions()],
            probabilities,
            clusters: Default::default(),
            rng,
        }
    }
}

impl Learner for Trajectory<'_> {
    fn advance(&mut self, now: u64, steps: u64) {
        self.walker.surveyor.kernel = self.plan.kernel.map(|kernel| kernel.at(now));
        self.parameters.refresh(self.plan.step_size, self.discount);
        let plain = self.plan.behaviour == Behaviour::Uniform && self.plan.lambda == 0.0;
        // With its rule and `plain` known, a loop is compiled without its tests.
        match (self.plan.algorithm, plain) {
            (Algorithm::LinearQ, true) => {
                vectorised!(simd => advance(simd, self, steps, &LinearQ, true))
            }
            (Algorithm::QLearning, true) => {
                vectorised!(simd => advance(simd, self, steps, &QLearning, true))
            }
            _ => vectorised!(simd => advance(simd, self, steps, self.rule, false)),
        }
    }

    fn read(&self, theta: &mut [f64]) {
        self.parameters.theta.flatten(theta);
    }

    fn counts(&self) -> Vec<f64> {
        self.parameters.counts()
    }
}

/// `plain` promises that the behaviour is uniform and that there are no traces.
#[inline(always)]
fn advance<S: Simd, R: Rule + ?Sized>(
    simd: S,
    learner: &mut Trajectory,
    steps: u64,
    rule: &R,
    plain: bool,
) {
    let &mut Trajectory { plan, discount, mut here, mut lifetime, .. } = learner;
    let Trajectory { walker, clusters, .. } = learner;
    let mut updater = Updater {
        simd,
        rule,
        spread: rule.spread(),
        baseline: rule.baseline(),
        kernel: walker.surveyor.kernel,
        behaviour: if plain { &Behaviour::Uniform } else { &plan.behaviour },
        traced: !plain && plan.lambda > 0.0,
        discount,
        parameters: &mut learner.parameters,
        values: &mut learner.values,
        probabilities: &mut learner.probabilities,
        action: learner.action,
        known: None,
        rng: learner.rng.clone(),
    };
    for _ in 0..steps {
        let (reward, next) =
            walker.step(simd, here, updater.values.len(), updater.action, updater.rng.bits());
        let (mut features, mut ahead) = (walker.features(here), walker.features(next));
        let near = if updater.spread == Spread::Kernel { walker.near(here) } else { &[] };
        if updater.spread == Spread::Cluster {
            for (cluster, features) in clusters.iter_mut().zip([features, ahead]) {
                cluster.clear();
                updater
                    .rng
                    .pick(features.iter())
                    .into_iter()
                    .for_each(|drawn| cluster.add(drawn, 1.0));
            }
            (features, ahead) = (clusters[0].view(), clusters[1].view());
        }
        match (features.single(), ahead.single()) {
            (Some(features), Some(ahead)) if plain => updater.learn(features, near, reward, ahead),
            _ => updater.learn(features, near, reward, ahead),
        }

        // The coin ignores the state, and the target above used the true successor.
        (here, lifetime) = (next, lifetime - 1);
        if lifetime == 0 || next == Place::End {
            here = Place::Node(walker.course.enter(lifetime == 0, &mut updater.rng));
            lifetime = walker.course.lifetime(&mut updater.rng);
            updater.restart(walker.features(here));
        }
    }
    (learner.here, learner.lifetime) = (here, lifetime);
    (learner.action, learner.rng) = (updater.action, updater.rng);
}

/// Applies a rule to one transition after another, and chooses the actions.
struct Updater<'a, S, R: ?Sized> {
    simd: S,
    rule: &'a R,
    spread: Spread,
    baseline: Baseline,
    kernel: Option<Kernel>,
    behaviour: &'a Behaviour,
    traced: bool,
    discount: f64,
    parameters: &'a mut Parameters,
    values: &'a mut [f64],
    probabilities: &'a mut [f64],
    action: usize,
    /// `Q_θ` of that action, where the last step computed it and has not changed it.
    known: Option<f64>,
    rng: Rng,
}

impl<S: Simd, R: Rule + ?Sized> Updater<'_, S, R> {
    /// Learns from a step between states with these `features` and those `ahead`.
    #[inline(always)]
    fn learn(&mut self, features: View, near: &Near, reward: f64, ahead: View) {
        let &mut Self { simd, action, traced, discount, .. } = self;
        let taken = self.choose(ahead);
        let (next, behaviour) = (&*self.values, &*self.probabilities);
        let target = self.rule.target(&Step { reward, discount, next, behaviour, taken });
        let error = match (self.baseline, self.known) {
            (Baseline::Anchor, _) => target,
            (Baseline::Visited, Some(value)) => target - value,
            (Baseline::Visited, None) => {
                target - self.parameters.theta.value(simd, features, action)
            }
        };
        let change =
            Change { action, error, less_own_value: self.baseline == Baseline::Anchor, traced };
        match (self.spread, &self.kernel) {
            (Spread::Kernel, Some(kernel)) => {
                for &(distance, anchor) in near.iter().take_while(|near| near.0 <= kernel.reach()) {
                    self.parameters.update_one(simd, change, anchor, kernel.weight(distance));
                }
            }
            _ => self.parameters.update(simd, change, features),
        }
        if traced {
            self.parameters.follow_traces(simd, error);
        }
        // For short features the test would cost more than it saves.
        self.known = (ahead.blocks.len() > 4 && !traced && self.action != action).then_some(taken);
    }

    /// Draws the action for a state with these features, and returns its value.
    #[inline(always)]
    fn choose(&mut self, features: View) -> f64 {
        self.parameters.theta.values_with(self.simd, features, self.values);
        self.behaviour.respond(self.values, self.probabilities);
        self.action = self.behaviour.draw(self.probabilities, &mut self.rng);
        self.values[self.action]
    }

    /// Carries on from a state that the last one did not lead to.
    #[inline(always)]
    fn restart(&mut self, features: View) {
        self.known = None;
        self.parameters.cut_traces();
        if !self.behaviour.is_fixed() {
            self.choose(features);
        }
    }
}
