//! The allocator's checker must accept a right allocation, and name each kind of fault that is planted in it.

use frazil::analyze::{Analyzer, Cfg, Node};
use frazil::error::ErrorKind;
use frazil::index::Span;
use frazil::ir::{Function, GlobalKind, Module, Type};
use frazil::llvm::{self, ReadOptions};
use frazil::mir::{Listing, MachineFunction, MachineInst, Operand, Role, VirtualRegister};
use frazil::options::Options;
use frazil::pipeline::Session;
use frazil::regalloc::{self, Checker};
use frazil::select;
use frazil::target::{ClassId, FormId, FormTraits, Machine, Reg, arm32, x86_64};

const SUBTRACT: &str = "define i64 @f(i64 %a, i64 %b, i64 %c) { %x = sub i64 %a, %b  %y = sub i64 %x, %c  ret i64 %y }";
const CONSTANT: &str = "define i64 @f() { ret i64 77 }";
const CHOOSE: &str =
    "define i64 @f(i64 %a, i64 %b, ptr %p) { %c = icmp ult i64 %a, %b  %x = select i1 %c, i64 %a, i64 0
    store i64 %x, ptr %p  ret i64 0 }";
const KEPT: &str = "define i64 @f(ptr %g, i64 %a) { call void %g()  ret i64 %a }";
/// No register keeps a float across a call.
const SPILLED: &str = "define double @f(ptr %g, double %a, double %b) { call void %g()  %x = fdiv double %a, %b
    ret double %x }";
const SWAP: &str = "define void @f(i64 %a, i64 %b, ptr %p) { entry: br label %loop
    loop: %x = phi i64 [%a, %entry], [%y, %loop]  %y = phi i64 [%b, %entry], [%x, %loop]
    store i64 %x, ptr %p  br label %loop }";
const SPILLED_IN_LOOP: &str = "define void @f(ptr %g, ptr %p) { entry: br label %loop
    loop: %x = load volatile double, ptr %p  call void %g()  store double %x, ptr %p  br label %loop }";

/// A function before and after allocation.
struct Allocation {
    machine: &'static Machine,
    module: Module,
    function: Function,
    cfg: Cfg,
    selected: MachineFunction,
    mir: MachineFunction,
}

impl Allocation {
    fn of(text: &str) -> Self {
        Self::on(&x86_64::MACHINE, text)
    }

    fn on(machine: &'static Machine, text: &str) -> Self {
        let options = ReadOptions { default_data_layout: machine.data_layout, ..ReadOptions::default() };
        let (module, bodies) = llvm::read(text.as_bytes(), &options).unwrap();
        let id = module.globals.ids().find(|&id| matches!(module.globals[id].kind, GlobalKind::Function)).unwrap();
        let (mut function, mut cfg) = (Function::default(), Cfg::default());
        let [selected, mut mir] = [(); 2].map(|()| {
            bodies.reader().read(id, &mut function).unwrap();
            Analyzer::default().run(&function, &mut cfg).unwrap();
            let session = Session { machine, module: &module, options: &Options::default() };
            let (features, mut mir) = (machine.resolve_features(None, []), MachineFunction::default());
            select::Workspace::default().run(session, features, &mut function, &cfg, &mut mir).unwrap();
            mir
        });
        let mut allocator = regalloc::Workspace::default();
        allocator.liveness.run(machine, &cfg, &mir, true);
        allocator.run(machine, &cfg, &mut mir, true).unwrap();
        let allocation = Self { machine, module, function, cfg, selected, mir };
        allocation.check().unwrap();
        allocation
    }

    fn listing(&self) -> Listing<'_> {
        let Self { machine, module, function, cfg, mir, .. } = self;
        Listing { mir, cfg, function, module, machine }
    }

    fn check(&self) -> frazil::error::Result<()> {
        let mut checker = Checker::default();
        checker.remember(&self.selected);
        checker.run(self.listing())
    }

    #[track_caller]
    fn assert_fault(&self, expected: &str) {
        let Err(error) = self.check() else { panic!("the fault was missed in\n{}", self.listing()) };
        assert_eq!(error.kind(), ErrorKind::Internal);
        assert!(error.to_string().contains(expected), "{error}\n{}", self.listing());
    }

    /// The indices of the instructions that pass a test.
    #[track_caller]
    fn find(&self, test: impl Fn(MachineInst) -> bool) -> Vec<usize> {
        let found: Vec<_> = (0..self.mir.insts.len()).filter(|&index| test(self.mir.insts[index])).collect();
        assert!(!found.is_empty(), "no such instruction in\n{}", self.listing());
        found
    }

    #[track_caller]
    fn of_form(&self, form: FormId) -> Vec<usize> {
        self.find(|inst| inst.form == form)
    }

    #[track_caller]
    fn with_trait(&self, traits: FormTraits) -> usize {
        self.find(|inst| self.machine.form(inst.form).is(traits))[0]
    }

    #[track_caller]
    fn with_role(&self, role: Role) -> Vec<usize> {
        self.find(|inst| self.mir.operands_of(inst).iter().any(|operand| operand.role == role))
    }

    /// The position of an instruction's first operand with one of some roles.
    fn position(&self, index: usize, roles: &[Role]) -> usize {
        self.mir.insts[index].operands().find(|&position| roles.contains(&self.mir.operands[position].role)).unwrap()
    }

    fn operand(&mut self, index: usize, roles: &[Role]) -> &mut Operand {
        let position = self.position(index, roles);
        &mut self.mir.operands[position]
    }

    fn register(&self, name: &str) -> Reg {
        self.machine.register_named(name).unwrap().0
    }

    /// Changes the list of instructions that holds one, which is given by its place in that list.
    fn edit(&mut self, index: usize, change: impl FnOnce(&mut Vec<MachineInst>, usize)) {
        let MachineFunction { blocks, edges, insts, .. } = &mut self.mir;
        let mut lists =
            blocks.iter_mut().map(|block| &mut block.insts).chain(edges.iter_mut().map(|edge| &mut edge.insts));
        let span = lists.find(|span| span.range().contains(&index)).unwrap();
        let mut list = insts[span.range()].to_vec();
        change(&mut list, index - span.start as usize);
        *span = Span::append(insts, list);
    }

    fn remove(&mut self, index: usize) {
        self.edit(index, |list, place| _ = list.remove(place));
    }

    fn insert(&mut self, index: usize, inst: MachineInst) {
        self.edit(index, |list, place| list.insert(place, inst));
    }

    /// A new instruction like another.
    fn duplicate(&mut self, index: usize) -> MachineInst {
        let (inst, first) = (self.mir.insts[index], self.mir.operands.len() as u32);
        self.mir.operands.extend_from_within(inst.operands());
        MachineInst { first, ..inst }
    }

    /// Makes a move's destination a value of another type, in the same slot.
    fn retype(&mut self, index: usize, roles: &[Role], ty: Type) {
        let register =
            VirtualRegister { ty, ..self.mir.registers[self.mir.operands[self.position(index, roles)].vreg()] };
        self.operand(index, roles).value = self.mir.registers.add(register).0;
    }

    /// Changes an operand as if it had been selected so.
    fn reselect(&mut self, position: usize, change: impl Fn(&mut Operand)) {
        change(&mut self.selected.operands[position]);
        change(&mut self.mir.operands[position]);
    }
}

const PLAIN_USE: &[Role] = &[Role::Use, Role::UseEither];

#[test]
fn a_use_in_the_wrong_register() {
    for (register, fault) in [
        ("r11", "nothing puts it there"),
        ("rdx", "overwrites it"),
        ("xmm0", "wrong class"),
        ("rsp", "may not be allocated"),
    ] {
        let mut code = Allocation::of(SUBTRACT);
        code.operand(code.with_role(Role::TiedDef)[0], PLAIN_USE).reg = code.register(register);
        code.assert_fault(fault);
    }
}

#[test]
fn a_register_that_the_frame_keeps() {
    let mut code = Allocation::of(KEPT);
    code.mir.frame.allocatable &= !code.mir.frame.preserved;
    code.assert_fault("may not be allocated");
}

#[test]
fn a_preserved_register_that_is_not_saved() {
    let mut code = Allocation::of(KEPT);
    code.mir.frame.written &= !code.mir.frame.preserved;
    code.assert_fault("is not saved");
}

#[test]
fn a_return_that_reads_a_restored_register() {
    let mut code = Allocation::of(CONSTANT);
    code.mir.frame.preserved |= code.register("rax").bit();
    code.assert_fault("the epilogue restores");
}

#[test]
fn a_lost_instruction() {
    let mut code = Allocation::of(SUBTRACT);
    code.remove(code.of_form(FormId::ENTRY)[0]);
    code.assert_fault("is missing");
}

#[test]
fn instructions_out_of_order() {
    let mut code = Allocation::of(SUBTRACT);
    let both = code.with_role(Role::TiedDef);
    code.mir.insts.swap(both[0], both[1]);
    code.assert_fault("out of order");
}

#[test]
fn exchanged_inputs_only_if_the_form_commutes() {
    let exchanged = |text: &str| {
        let mut code = Allocation::of(text);
        let index = code.with_role(Role::TiedDef)[0];
        let [a, b] = [&[Role::TiedUse], PLAIN_USE].map(|roles| code.position(index, roles));
        let operands = &mut code.selected.operands;
        (operands[a].value, operands[b].value) = (operands[b].value, operands[a].value);
        code
    };
    exchanged(SUBTRACT).assert_fault("other operands");
    exchanged(&SUBTRACT.replace("sub", "xor")).check().unwrap();
}

#[test]
fn tied_operands_apart() {
    let mut code = Allocation::of(SUBTRACT);
    code.operand(code.with_role(Role::TiedDef)[0], &[Role::TiedDef]).reg = code.register("r11");
    code.assert_fault("tied operands");
}

#[test]
fn an_early_result_over_an_input() {
    let mut code = Allocation::of(SUBTRACT);
    let result = code.position(code.with_role(Role::TiedDef)[0], &[Role::TiedDef]);
    code.reselect(result, |operand| operand.role = Role::EarlyDef);
    code.assert_fault("early result");
}

#[test]
fn results_that_overlap() {
    let mut code = Allocation::of(SUBTRACT);
    let first = code.position(code.of_form(FormId::ENTRY)[0], &[Role::Def]);
    let reg = code.mir.operands[first].reg;
    code.reselect(first + 1, |operand| (operand.class, operand.reg) = (ClassId::only(reg), reg));
    code.assert_fault("results that overlap");
}

#[test]
fn a_value_that_a_call_destroys() {
    let mut code = Allocation::of(KEPT);
    let list = code.operand(code.with_trait(FormTraits::CALLS), &[Role::Clobbers]).value;
    code.mir.wide[list as usize] = -1;
    code.assert_fault("destroys it");
}

#[test]
fn a_write_to_half_of_a_register() {
    let text =
        "define double @f(double %a, float %b, ptr %p) { %x = fneg float %b  store float %x, ptr %p  ret double %a }";
    let mut code = Allocation::on(&arm32::MACHINE, text);
    let negation = code.with_role(Role::Def)[1];
    let (value, half) = (code.operand(negation, &[Role::Def]).value, code.register("s1"));
    let mentions = code.mir.operands.iter_mut().filter(|operand| operand.role.is_virtual() && operand.value == value);
    mentions.for_each(|operand| operand.reg = half);
    code.assert_fault("overwrites it");
}

#[test]
fn a_lost_move_spill_or_reload() {
    for (text, form) in [(KEPT, FormId::MOVE), (SPILLED, FormId::SPILL), (SPILLED, FormId::RELOAD)] {
        for index in Allocation::of(text).of_form(form) {
            let mut code = Allocation::of(text);
            code.remove(index);
            code.assert_fault("does not get");
        }
    }
}

#[test]
fn a_narrow_move_spill_or_reload() {
    for (text, form, role, ty) in [
        (KEPT, FormId::MOVE, Role::Def, Type::I32),
        (SPILLED, FormId::SPILL, Role::MemoryDef, Type::F32),
        (SPILLED, FormId::RELOAD, Role::UseMemory, Type::F32),
    ] {
        let mut code = Allocation::of(text);
        code.retype(*code.of_form(form).last().unwrap(), &[role], ty);
        code.assert_fault("too narrow");
    }
}

#[test]
fn a_slot_that_is_too_small() {
    let mut code = Allocation::of(SPILLED);
    code.mir.slots.last_mut().unwrap().size = 4;
    code.assert_fault("no slot that is large enough");
}

#[test]
fn live_values_that_share_a_slot() {
    let mut code = Allocation::of(SPILLED);
    let shared = code.mir.slots.ids().next_back().unwrap();
    code.mir.registers.iter_mut().for_each(|register| register.slot = shared);
    code.assert_fault("overwrites it");
}

/// Over a long way, the checker looks for stores instead of visiting each block.
#[test]
fn a_slot_overwritten_far_from_both_ends() {
    let chain = |first: u32| (first..first + 200).map(|n| format!("b{n}: call void %g()  br label %b{} ", n + 1));
    let [before, after]: [String; 2] = [0, 201].map(|first| chain(first).collect());
    let text = format!(
        "define void @f(ptr %g, double %a) {{ call void %g()  br label %b0  {before}
         b200: store double %a, ptr %g  br label %b201  {after} b401: br label %b200 }}"
    );
    for node in [100, 300] {
        let mut code = Allocation::of(&text);
        let store = code.duplicate(code.of_form(FormId::SPILL)[0]);
        code.insert(code.mir.blocks[Node(node)].insts.start as usize, store);
        code.assert_fault("destroys it");
    }
}

#[test]
fn a_copy_from_the_round_before() {
    let mut code = Allocation::of(SPILLED_IN_LOOP);
    let (store, reload) = (code.of_form(FormId::SPILL)[0], code.of_form(FormId::RELOAD)[0]);
    code.edit(store, |list, place| list[place..=place + reload - store].rotate_left(1));
    code.assert_fault("nothing puts it there");
}

#[test]
fn a_lost_move_on_an_edge() {
    let right = Allocation::of(SWAP);
    let on_edges: Vec<_> = right.mir.edges.iter().flat_map(|edge| edge.insts.range()).collect();
    assert!(on_edges.len() >= 3, "{}", right.listing());
    for index in on_edges {
        let mut code = Allocation::of(SWAP);
        code.remove(index);
        code.assert_fault("does not get");
    }
}

#[test]
fn a_changed_input_of_a_phi() {
    let mut code = Allocation::of(SWAP);
    code.mir.operands[code.selected.blocks[Node(0)].arguments as usize].role = Role::Undefined;
    code.assert_fault("changed the phis");
}

#[test]
fn a_constant_made_otherwise() {
    let mut code = Allocation::of(CONSTANT);
    code.operand(code.with_role(Role::Immediate)[0], &[Role::Immediate]).value += 1;
    code.assert_fault("recipe");
}

#[test]
fn flags_changed_before_their_reader() {
    let mut code = Allocation::of(CHOOSE);
    let is_new = |inst: MachineInst| inst.first as usize >= code.selected.operands.len();
    let clearing = code.find(|inst| is_new(inst) && code.machine.form(inst.form).is(FormTraits::WRITES_FLAGS))[0];
    let clearing = code.duplicate(clearing);
    code.insert(code.with_trait(FormTraits::READS_FLAGS), clearing);
    code.assert_fault("changes live flags");
}

#[test]
fn a_move_after_a_branch() {
    let mut code = Allocation::of(
        "define i64 @f(ptr %g, i64 %a, i1 %c) { br i1 %c, label %then, label %end
         then: call void %g()  br label %end  end: ret i64 %a }",
    );
    let late = code.duplicate(code.of_form(FormId::MOVE)[0]);
    code.edit(code.with_trait(FormTraits::BRANCHES), |list, _| list.push(late));
    code.assert_fault("after the block's branch");
}
