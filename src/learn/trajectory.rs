//! Learning along a trajectory, by any [`Rule`].

use fearless_simd::Simd;

use super::Shape;
use super::course::{Course, Site, Surveyor};
use super::driver::Learner;
use super::graph::END;
use super::parameters::{Change, Parameters};
use super::plan::Plan;
use super::rule::{Baseline, Rule, Spread, Step};
use crate::Rng;
use crate::features::Recipe;
use crate::mdp::lanes::vectorised;
use crate::mdp::{Mdp, Simulator, Vector};
use crate::policy::Behaviour;

/// Where a trajectory stands.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Node(usize),
    /// Off the graph, at the state in this one of the two buffers.
    Buffer(usize),
    /// The episode has ended.
    End,
}

/// Moves along a [`Course`]: by table on its graph, and by the simulator off it.
struct Walker<'a> {
    course: &'a Course,
    simulator: Box<dyn Simulator + 'a>,
    surveyor: Surveyor<'a>,
    buffers: [(Vector, Site); 2],
    /// All features are 0 once the episode has ended.
    end: Site,
    /// Whether a state is its own features, so that a buffer need not hold a copy.
    own_features: bool,
    /// The simulator has a stream of its own, so that the learner's can stay in registers.
    rng: Rng,
}

impl Walker<'_> {
    #[inline(always)]
    fn site(&self, place: Place) -> (&Vector, &[(f64, usize)]) {
        let site = match place {
            Place::Node(node) => &self.course.sites[node],
            Place::Buffer(buffer) => match &self.buffers[buffer % 2] {
                (state, site) if self.own_features => return (state, &site.near),
                (_, site) => site,
            },
            Place::End => &self.end,
        };
        (&site.features, &site.near)
    }

    /// The expected reward, and the successor drawn. On the graph, `bits` draw it.
    #[inline(always)]
    fn step(&mut self, here: Place, actions: usize, action: usize, bits: u64) -> (f64, Place) {
        let successors = &self.course.graph.successors;
        if let Place::Node(node) = here
            && !successors.is_empty(node * actions + action)
        {
            let (reward, next) = successors.draw(node * actions + action, bits);
            return (reward, if next == END as usize { Place::End } else { Place::Node(next) });
        }
        self.simulate(here, action)
    }

    #[inline(never)]
    fn simulate(&mut self, here: Place, action: usize) -> (f64, Place) {
        let rng = &mut self.rng;
        let (nodes, [first, second]) = (&self.course.graph.nodes, &mut self.buffers);
        let (state, (next, site), buffer) = match here {
            Place::Node(node) => (&nodes.states[node], first, 0),
            Place::Buffer(1) => (&second.0, first, 0),
            _ => (&first.0, second, 1),
        };
        let reward = self.simulator.reward(state, action);
        let goes_on = match here {
            Place::Node(_) => self.simulator.step(state, action, rng, next),
            _ => self.simulator.step_on(state, action, rng, next),
        };
        if !goes_on {
            return (reward, Place::End);
        }
        // Looking up a long state costs more than features that are only the state again.
        if self.course.rejoins
            && (next.blocks.len() <= 4 || !self.own_features)
            && let Some(node) = nodes.find(next)
        {
            return (reward, Place::Node(node));
        }
        if self.own_features {
            self.surveyor.find_near(next, site);
        } else {
            self.surveyor.survey(next, site);
        }
        (reward, Place::Buffer(buffer))
    }
}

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
    cluster: Vector,
    rng: Rng,
}

impl<'a> Trajectory<'a> {
    pub fn new(
        mdp: &'a dyn Mdp,
        course: &'a Course,
        plan: &'a Plan,
        rule: &'a dyn Rule,
        parameters: Parameters,
        mut rng: Rng,
    ) -> Self {
        let (simulator, surveyor) = (mdp.simulator(), course.surveyor());
        let exact = plan.kernel.is_some_and(|kernel| kernel.shape == Shape::Exact);
        let own_features = course.features.recipe() == Some(Recipe::Belief) && !exact;
        let probabilities = plan.behaviour.initial(mdp.actions());
        Self {
            plan,
            rule,
            discount: mdp.discount(),
            walker: Walker {
                course,
                simulator,
                surveyor,
                buffers: Default::default(),
                end: Site::default(),
                own_features,
                rng: Rng::stream(rng.bits(), "simulator", 0),
            },
            parameters,
            here: Place::Node(course.enter(false, &mut rng)),
            action: plan.behaviour.draw(&probabilities, &mut rng),
            lifetime: course.lifetime(&mut rng),
            values: vec![0.0; mdp.actions()],
            probabilities,
            cluster: Vector::default(),
            rng,
        }
    }
}

impl Learner for Trajectory<'_> {
    fn advance(&mut self, now: u64, steps: u64) {
        self.walker.surveyor.kernel = self.plan.kernel.map(|kernel| kernel.at(now));
        self.parameters.refresh(self.plan.step_size, self.discount);
        let plain = self.plan.behaviour == Behaviour::Uniform && self.plan.lambda == 0.0;
        // Constants in place of the rule's answers compile the commonest loops without their tests.
        match (self.rule.spread(), self.rule.baseline(), plain) {
            (Spread::Features, Baseline::Visited, true) => {
                vectorised!(simd => advance(simd, self, steps, (Spread::Features, Baseline::Visited, true)));
            }
            (Spread::Kernel, Baseline::Visited, true) => {
                vectorised!(simd => advance(simd, self, steps, (Spread::Kernel, Baseline::Visited, true)));
            }
            shape => vectorised!(simd => advance(simd, self, steps, shape)),
        }
    }

    fn read(&self, theta: &mut [f64]) {
        self.parameters.theta.flatten(theta);
    }

    fn counts(&self) -> Vec<f64> {
        self.parameters.counts()
    }
}

/// `plain` is whether the behaviour is uniform and there are no traces.
#[inline(always)]
fn advance<S: Simd>(
    simd: S,
    learner: &mut Trajectory,
    steps: u64,
    (spread, baseline, plain): (Spread, Baseline, bool),
) {
    let &mut Trajectory { plan, rule, discount, mut here, mut action, mut lifetime, .. } = learner;
    let Trajectory { walker, parameters, values, probabilities, cluster, .. } = learner;
    let (values, probabilities, rng) =
        (&mut values[..], &mut probabilities[..], &mut learner.rng.clone());
    let (course, kernel, traced) =
        (walker.course, walker.surveyor.kernel, !plain && plan.lambda > 0.0);
    let behaviour = if plain { &Behaviour::Uniform } else { &plan.behaviour };
    // `Q_θ(here, action)`, where the last step computed it and has not changed it.
    let (mut known, keeps) = (None, !traced && spread != Spread::Cluster);
    for _ in 0..steps {
        let (reward, next) = walker.step(here, values.len(), action, rng.bits());
        let ((features, near), (mut ahead, _)) = (walker.site(here), walker.site(next));
        if spread == Spread::Cluster
            && let Some(drawn) = rng.pick(ahead.iter())
        {
            cluster.clear();
            cluster.add(drawn, 1.0);
            ahead = cluster;
        }
        parameters.theta.values_with(simd, ahead, values);
        behaviour.respond(values, probabilities);
        let mut next_action = behaviour.draw(probabilities, rng);
        let taken = values[next_action];
        let target =
            rule.target(&Step { reward, discount, next: values, behaviour: probabilities, taken });

        let (error, less_own_value) = match baseline {
            Baseline::Visited => match known {
                Some(value) => (target - value, false),
                None => (target - parameters.theta.value(simd, features, action), false),
            },
            Baseline::Anchor => (target, true),
        };
        let change = Change { action, error, less_own_value, traced };
        match (spread, &kernel) {
            (Spread::Kernel, Some(kernel)) => {
                for &(distance, anchor) in near.iter().take_while(|near| near.0 <= kernel.reach()) {
                    parameters.update_one(simd, change, anchor, kernel.weight(distance));
                }
            }
            (Spread::Cluster, _) => {
                if let Some(drawn) = rng.pick(features.iter()) {
                    parameters.update_one(simd, change, drawn, 1.0);
                }
            }
            _ => {
                for (first, run) in features.runs() {
                    parameters.update(simd, change, first, run);
                }
            }
        }
        if traced {
            parameters.follow_traces(simd, error);
        }

        // The coin ignores the state, and the target above used the true successor.
        lifetime -= 1;
        let restarts = lifetime == 0;
        here = next;
        // For short features the test would cost more than it saves.
        known = (keeps && ahead.blocks.len() > 4 && next_action != action).then_some(taken);
        if restarts || next == Place::End {
            known = None;
            (here, lifetime) = (Place::Node(course.enter(restarts, rng)), course.lifetime(rng));
            parameters.cut_traces();
            if !behaviour.is_fixed() {
                parameters.theta.values_with(simd, walker.site(here).0, values);
                behaviour.respond(values, probabilities);
                next_action = behaviour.draw(probabilities, rng);
            }
        }
        action = next_action;
    }
    (learner.here, learner.action, learner.lifetime, learner.rng) =
        (here, action, lifetime, rng.clone());
}
