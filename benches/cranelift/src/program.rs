//! Random functions such as a simple front end makes: arithmetic on mutable variables, loads and stores,
//! conditionals, counted loops and calls of the host. Both builders get the same steps.

/// Each function takes the address of this many words, and two numbers.
pub const WORDS: usize = 64;

pub type Compiled = extern "C" fn(*mut i64, i64, i64) -> i64;

pub extern "C" fn mix(a: i64, b: i64) -> i64 {
    a.rotate_left(7) ^ b
}

#[derive(Clone, Copy)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Xor,
    And,
    Or,
    Shl,
    Lshr,
}

/// The numbers are those of variables and of blocks. Each step is one instruction.
#[derive(Clone, Copy)]
pub enum Step {
    Binary(Operator, usize, usize, usize),
    WithConstant(Operator, usize, usize, i64),
    Constant(usize, i64),
    Load(usize, i32),
    Store(usize, i32),
    Call(usize, usize, usize),
    /// Whether the first is less than the second, for the step that follows.
    Less(usize, usize),
    LessThanConstant(usize, i64),
    Select(usize, usize, usize),
    /// Ends the block, and begins the last one that it names.
    Branch(usize, usize, usize),
    Jump(usize, usize),
    Return(usize),
}

pub struct Program {
    pub steps: Vec<Step>,
    /// The first two hold the numbers that the function takes. The last ones count rounds.
    pub variables: usize,
    pub blocks: usize,
    /// How many variables hold data.
    data: usize,
}

const MAX_DEPTH: usize = 3;

impl Program {
    pub fn new(size: usize, seed: u64) -> Self {
        let data = if size < 100 { 2 } else { 10 };
        let (mut program, random) = (
            Self { steps: Vec::new(), variables: data + MAX_DEPTH, blocks: 0, data },
            &mut fastrand::Rng::with_seed(seed),
        );
        program.steps.extend((2..data).map(|variable| Step::Load(variable, 8 * variable as i32)));
        program.statements(size - data, 0, random);
        program.steps.extend((1..data).map(|variable| Step::Binary(Operator::Xor, 0, 0, variable)));
        program.steps.push(Step::Return(0));
        assert_eq!(program.steps.len(), size);
        program
    }

    fn block(&mut self) -> usize {
        self.blocks += 1;
        self.blocks - 1
    }

    /// Adds steps until there are `end`.
    fn statements(&mut self, end: usize, depth: usize, random: &mut fastrand::Rng) {
        use Operator::*;
        while let room @ 1.. = end - self.steps.len() {
            let (to, offset) = (random.usize(..self.data), 8 * random.i32(..WORDS as i32).rem_euclid(WORDS as i32));
            let other = (to + random.usize(1..self.data)) % self.data;
            let inner = if room > 6 && depth < MAX_DEPTH { random.usize(2..=(room - 5).min(40)) } else { 0 };
            match random.u32(..100) {
                0..6 if inner > 0 => {
                    let [then, otherwise, join] = [(); 3].map(|()| self.block());
                    self.steps.extend([Step::Less(to, other), Step::Branch(then, otherwise, then)]);
                    for (size, next) in [(inner / 2, otherwise), (inner - inner / 2, join)] {
                        self.statements(self.steps.len() + size, depth + 1, random);
                        self.steps.push(Step::Jump(join, next));
                    }
                }
                6..9 if inner > 0 => {
                    let (body, exit, counter) = (self.block(), self.block(), self.data + depth);
                    self.steps.extend([Step::Constant(counter, 0), Step::Jump(body, body)]);
                    self.statements(self.steps.len() + inner, depth + 1, random);
                    self.steps
                        .extend([Step::WithConstant(Add, counter, counter, 1), Step::LessThanConstant(counter, 6)]);
                    self.steps.push(Step::Branch(body, exit, exit));
                }
                9..11 => self.steps.push(Step::Call(to, to, other)),
                11..16 if room > 1 => {
                    self.steps.extend([Step::Less(to, other), Step::Select(to, random.usize(..self.data), other)])
                }
                16..28 => self.steps.push(Step::Load(to, offset)),
                28..40 => self.steps.push(Step::Store(to, offset)),
                40..48 => {
                    self.steps.push(Step::WithConstant([Shl, Lshr][random.usize(..2)], to, other, random.i64(1..8)))
                }
                48..62 => self.steps.push(Step::WithConstant(
                    [Add, Mul, Xor][random.usize(..3)],
                    to,
                    to,
                    random.i64(1..500) | 1,
                )),
                _ => self.steps.push(Step::Binary(
                    [Add, Add, Sub, Mul, Xor, Xor, And, Or][random.usize(..8)],
                    to,
                    to,
                    other,
                )),
            }
        }
    }
}
