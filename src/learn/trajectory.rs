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

    /// The expected reward, and the successor drawn.
    #[inline(always)]
    fn step(&mut self, here: Place, action: usize, rng: &mut Rng) -> (f64, Place) {
        let graph = &self.course.graph;
        if let Place::Node(node) = here
            && let Some(row) = graph.first_row(node)
        {
            let (reward, outcome) = graph.successors.draw(row + action, rng.bits());
            let next = graph.successors.outcomes[outcome];
            return (reward, if next == END { Place::End } else { Place::Node(next as usize) });
        }
        self.simulate(here, action, rng)
    }

    #[inline(never)]
    fn simulate(&mut self, here: Place, action: usize, rng: &mut Rng) -> (f64, Place) {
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
        if self.course.rejoins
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
            },
            parameters,
            here: Place::Node(course.enter(false, &mut rng)),
            action: plan.behaviour.draw(&probabilities, &mut rng),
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
        vectorised!(simd => advance(simd, self, steps));
    }

    fn read(&self, theta: &mut [f64]) {
        self.parameters.theta.flatten(theta);
    }

    fn counts(&self) -> Vec<f64> {
        self.parameters.counts()
    }
}

#[inline(always)]
fn advance<S: Simd>(simd: S, learner: &mut Trajectory, steps: u64) {
    let &mut Trajectory { plan, rule, discount, mut here, mut action, .. } = learner;
    let Trajectory { walker, parameters, values, probabilities, cluster, rng, .. } = learner;
    let (values, probabilities) = (&mut values[..], &mut probabilities[..]);
    let (course, behaviour, kernel) = (walker.course, &plan.behaviour, walker.surveyor.kernel);
    let (spread, baseline) = (rule.spread(), rule.baseline());
    // `Q_θ(here, action)`, where the last step computed it and has not changed it.
    let (mut known, keeps) = (None, plan.lambda == 0.0 && spread != Spread::Cluster);
    for _ in 0..steps {
        let (reward, next) = walker.step(here, action, rng);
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
        let change = Change { action, error, less_own_value };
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
        parameters.follow_traces(simd, error);

        // The coin ignores the state, and the target above used the true successor.
        let restarts = course.restart > 0.0 && rng.uniform() < course.restart;
        here = next;
        // For short features the test would cost more than it saves.
        known = (keeps && ahead.blocks.len() > 4 && next_action != action).then_some(taken);
        if restarts || next == Place::End {
            known = None;
            here = Place::Node(course.enter(restarts, rng));
            parameters.cut_traces();
            if !behaviour.is_fixed() {
                parameters.theta.values_with(simd, walker.site(here).0, values);
                behaviour.respond(values, probabilities);
                next_action = behaviour.draw(probabilities, rng);
            }
        }
        action = next_action;
    }
    (learner.here, learner.action) = (here, action);
}
