//! The `Machine`: a target's constant tables.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::encoder::Shapes;
use super::term::{int, local, unit};
use super::{camel_case, form_id, mask, number, type_path};
use crate::model::{
    AddressMode, Direction, Fact, Facts, FeatureTest, Fit, Form, Operand, OperandKind, Relocation, Spec, Step, Term,
    Type, Unit, Variable, need_name,
};

/// The facts of a `target` entry that go to `ObjectFormat`. The others are fields of `Machine`.
const OBJECT_FACTS: &[&str] = &[
    "elf_machine",
    "elf_flags",
    "explicit_addends",
    "static_uses_got",
    "unwind_section_type",
    "code_fill",
    "comment",
    "type_prefix",
    "preamble",
    "unwind_format",
    "attribute",
    "attribute_section",
    "attribute_section_type",
    "attribute_vendor",
    "attribute_directive",
    "code_marker",
    "data_marker",
    "structor_elf_type",
    "structor_suffix",
    "dwarf_return_address",
    "call_pushes",
    "protection_property",
];

/// Sets of registers, by `ClassId`. The first 64 each hold one unit.
struct Classes(Vec<u64>);

impl Classes {
    fn id(&mut self, allowed: u64) -> TokenStream {
        let index = self.0.iter().position(|&known| known == allowed).unwrap_or_else(|| {
            self.0.push(allowed);
            self.0.len() - 1
        });
        let index = number(index as i64);
        quote!(ClassId(#index))
    }
}

pub fn machine(spec: &Spec, shapes: &mut Shapes) -> TokenStream {
    let mut classes = Classes((0..64).map(|unit| 1 << unit).collect());
    let (mut forms, mut printers) = (Vec::new(), Vec::new());
    for (entry, condition) in spec.forms.iter().zip(super::presence::conditions(spec)) {
        let [encode, print] = shapes.routines(entry);
        let (form, condition) = (form(spec, entry, &encode, &mut classes), condition.unwrap_or(quote!(true)));
        forms.push(quote!(if #condition { #form } else { CORE_FORMS[0] }));
        printers.push(quote!(if #condition { #print } else { Routine::NOTHING }));
    }
    for &need in &spec.unserved {
        let (name, id) = (need_name(need), form_id(forms.len()));
        forms.push(quote!(Form::unserved(#name, &[#id.0 as i64])));
    }
    let types: Vec<_> = Type::all().chain([Type::VOID]).map(|ty| type_info(spec, ty, &mut classes)).collect();
    let syntax = super::syntax::syntax(spec, &mut |allowed| classes.id(allowed));
    let classes = classes.0.into_iter().map(mask);
    let (name, registers) = (&spec.name, &spec.registers);
    let legal = spec.held_types().filter(|ty| !ty.is_vector()).map(type_path);
    let own_facts = facts(&spec.facts, |name| !OBJECT_FACTS.contains(&name));
    let object = object_format(spec);
    let features = spec.features.iter().map(|feature| {
        let (name, closure) = (&feature.spelling, mask(feature.closure));
        quote!((#name, #closure))
    });
    let cpus = spec.cpus.iter().map(|(name, features)| quote!((#name, #features)));
    let allocatable = mask(registers.allocatable);
    let reserved = registers.reserved.iter().map(|(units, test)| {
        let (units, test) = (mask(*units), feature_test(*test));
        quote!((#units, #test))
    });
    let (register_shapes, views) = (registers.shapes.iter().map(|shape| register_shape(shape)), views(spec));
    let addresses =
        spec.addresses.iter().map(|kind| kind.modes.iter().map(address_mode).collect::<Vec<_>>()).collect::<Vec<_>>();
    let conventions = spec.conventions.iter().map(|(names, entry)| {
        let facts = facts(entry, |_| true);
        quote!(CallingConvention { names: &[#(#names),*], #facts })
    });
    let fusions = spec.fusions.iter().map(|&(plain, fusion, fused)| {
        let (plain, fusion, fused) = (form_id(plain), camel_case(fusion), form_id(fused));
        quote!((#plain, Fusion::#fusion, #fused))
    });
    let hooks = [
        "address",
        "jump",
        "adjust_stack",
        "align_stack",
        "pad",
        "far_jump",
        "jump_through",
        "restore_and_return",
        "probe_stack",
        "branch_mark",
    ]
    .map(|name| hook(spec, name, None));
    let rules = super::rules::table(spec);
    let vectors = super::vectors::tables(spec);
    quote! {
        static VIEWS: &[RegisterView] = &[#views];

        pub static MACHINE: Machine = Machine {
            name: #name,
            #own_facts
            legal_types: TypeMask::EMPTY.with(Type::VOID) #(.with(#legal))*,
            object: #object,
            syntax: #syntax,
            far_jump: |address| far_jump(&MACHINE, address),
            features: &[#(#features),*],
            cpus: &[#(#cpus),*],
            allocatable: #allocatable,
            reserved: &[#(#reserved),*],
            classes: padded([#(#classes),*]),
            shapes: &[#(#register_shapes),*],
            views: VIEWS,
            types: [#(#types),*],
            addresses: &[#(&[#(#addresses),*]),*],
            conventions: &[#(#conventions),*],
            fusions: &[#(#fusions),*],
            hooks: Hooks { #(#hooks)* },
            lowerings: LOWERINGS,
            condition_tests: CONDITION_TESTS,
            test_any,
            #rules
            #vectors
            printers: if HAS_TEXT { &[#(#printers),*] } else { &[] },
            forms: &[
                CORE_FORMS[0], CORE_FORMS[1], CORE_FORMS[2], CORE_FORMS[3],
                CORE_FORMS[4], CORE_FORMS[5], CORE_FORMS[6], CORE_FORMS[7],
                #(#forms),*
            ],
        };
    }
}

fn hook(spec: &Spec, name: &'static str, ty: Option<Type>) -> TokenStream {
    let stand_in = spec.unserved.iter().position(|&need| need == (name, ty)).map(|index| spec.forms.len() + index);
    let form = spec.hooks.get(&(name, ty)).copied().or(stand_in).map_or(quote!(FormId::NONE), form_id);
    let field = format_ident!("{}", if name == "move" { "copy" } else { name });
    quote!(#field: #form,)
}

fn register(unit: Option<Unit>) -> TokenStream {
    unit.map(|unit| number(unit as i64)).map_or(quote!(Reg::NONE), |unit| quote!(Reg(#unit)))
}

fn facts(facts: &Facts, wanted: impl Fn(&str) -> bool) -> TokenStream {
    let by_type = |entry: &dyn Fn(Type) -> TokenStream| {
        let entries = Type::all().chain([Type::VOID]).map(entry);
        quote!([#(#entries),*])
    };
    let field = |(name, fact): (&&str, &Fact)| {
        let value = match fact {
            Fact::Flag(flag) => quote!(#flag),
            Fact::Number(value) => TokenStream::from(proc_macro2::TokenTree::from(number(*value))),
            Fact::Text(text) => quote!(#text),
            Fact::Texts(texts) => quote!(&[#(#texts),*]),
            Fact::Bytes(bytes) => quote!(&[#(#bytes),*]),
            Fact::Type(ty) => type_path(*ty),
            Fact::Types(types) => {
                let types = types.iter().map(|&ty| type_path(ty));
                quote!(TypeMask::EMPTY #(.with(#types))*)
            }
            Fact::Choice(rust_type, variant) => {
                let (rust_type, variant) = (format_ident!("{rust_type}"), camel_case(variant));
                quote!(#rust_type::#variant)
            }
            Fact::Register(unit) => register(*unit),
            Fact::Units(units) => quote!(#units),
            Fact::GuardedTexts(lines) => {
                let (lines, tests) = (lines.iter().map(|line| &line.0), lines.iter().map(|line| feature_test(line.1)));
                quote!(&[#((#lines, #tests)),*])
            }
            Fact::Attributes(attributes) => {
                let attributes = attributes.iter().map(attribute);
                quote!(&[#(#attributes),*])
            }
            Fact::RegistersByType(table) => by_type(&|ty| {
                let registers = table.get(&ty).into_iter().flatten().map(|&unit| register(Some(unit)));
                quote!(&[#(#registers),*])
            }),
            Fact::NumberByType(table) => by_type(&|ty| {
                let value = number(table.get(&ty).copied().unwrap_or(0));
                quote!(#value)
            }),
        };
        let name = format_ident!("{name}");
        quote!(#name: #value,)
    };
    facts.iter().filter(|(name, _)| wanted(name)).map(field).collect()
}

fn attribute((tag, value, test): &(i64, Fact, FeatureTest)) -> TokenStream {
    let value = match value {
        Fact::Text(text) => quote!(Text(#text)),
        Fact::Number(value) => {
            let value = number(*value);
            quote!(Number(#value))
        }
        _ => unreachable!("the checker admits numbers and texts"),
    };
    let (tag, test) = (number(*tag), feature_test(*test));
    quote!((#tag, AttributeValue::#value, #test))
}

fn object_format(spec: &Spec) -> TokenStream {
    let (word_bytes, facts) = (spec.word().bytes() as u8, facts(&spec.facts, |name| OBJECT_FACTS.contains(&name)));
    let view = spec.registers.view_of(spec.word()).unwrap_or_default();
    let is_stack_pointer = |&register: &_| matches!(spec.facts["stack_pointer"], Fact::Register(unit) if unit == Some(spec.registers.first_unit(register)));
    let stack_pointer = spec.registers.of_view(view).find(is_stack_pointer).map_or(0, |register| register.number);
    let stack_pointer = number(dwarf_numbers(spec, view).get(stack_pointer).copied().unwrap_or(0));
    let relocations = spec.relocations.iter().map(relocation);
    quote! {
        ObjectFormat { word_bytes: #word_bytes, #facts dwarf_stack_pointer: #stack_pointer, relocations: &[#(#relocations),*] }
    }
}

fn relocation(entry: &Relocation) -> TokenStream {
    let (name, elf_type, size) = (&entry.name, entry.elf_type as u32, entry.unit.bytes as u8);
    let (base, origin) =
        (camel_case(entry.base), camel_case(if entry.origin == "end" { "place" } else { entry.origin }));
    let is_value = |term: &Term| {
        let whole = Term::from(Variable::Local(1));
        *term == whole || *term == whole.with("&", (u64::MAX >> (64 - entry.unit.bytes * 8)) as i64)
    };
    // A signed field that stands for an address is no field of data.
    let is_plain = matches!(&entry.unit.fields[..], [field] if field.width == entry.unit.bytes * 8 && is_value(&field.value)
        && (field.fit != Fit::Signed || entry.origin != "zero"));
    let (old, value, addend_shift) = (local(0), local(1), entry.addend_shift as u8);
    let bits = unit(&entry.unit, &int(&Term::Const(entry.unit.constant)), &quote!(fit));
    quote! {
        RelocationKind {
            name: #name,
            elf_type: #elf_type,
            base: RelocationBase::#base,
            origin: RelocationOrigin::#origin,
            size: #size,
            addend_shift: #addend_shift,
            is_plain: #is_plain,
            patch: |unit, #value| {
                let (#old, mut fit) = (unit as i64, Fit::default());
                let bits = #bits;
                fit.holds().then_some(bits as u64)
            },
        }
    }
}

fn feature_test(FeatureTest { present, absent }: FeatureTest) -> TokenStream {
    quote!(FeatureTest { present: #present, absent: #absent })
}

fn register_shape(registers: &[u64]) -> TokenStream {
    let at = |unit: u32| registers.iter().position(|units| units.trailing_zeros() == unit);
    let units = (0..64).map(|unit| mask(at(unit).map_or(0, |number| registers[number])));
    let numbers = (0..64).map(|unit| number(at(unit).unwrap_or(0) as i64));
    let is_wide = registers.iter().any(|units| !units.is_power_of_two());
    quote!(RegisterShape { units: [#(#units),*], numbers: [#(#numbers),*], is_wide: #is_wide })
}

/// A view has the DWARF numbers of any view of the same registers.
fn dwarf_numbers(spec: &Spec, view: usize) -> &[i64] {
    let views = &spec.registers.views;
    views
        .iter()
        .find(|other| other.shape == views[view].shape && !other.dwarf.is_empty())
        .map_or(&[], |other| &other.dwarf)
}

fn views(spec: &Spec) -> TokenStream {
    let views = spec.registers.views.iter().enumerate().map(|(index, view)| {
        let names = view.names.iter().map(|name| format!("{}{name}", view.prefix));
        let (dwarf, shape) = (dwarf_numbers(spec, index).iter().map(|&value| number(value)), view.shape as u8);
        quote!(RegisterView { names: &[#(#names),*], dwarf: &[#(#dwarf),*], shape: #shape },)
    });
    views.collect()
}

fn type_info(spec: &Spec, ty: Type, classes: &mut Classes) -> TokenStream {
    let registers = &spec.registers;
    let Some(view) = registers.view_of(ty) else { return quote!(TypeInfo::NONE) };
    let (bank, shape) = (registers.views[view].bank as u8, registers.views[view].shape as u8);
    // Every register of the shape holds the value, even one that has no name for so narrow a part.
    let all = registers.shapes[shape as usize].iter().fold(0, |mask, units| mask | 1 << units.trailing_zeros());
    let (class, view) = (classes.id(all), view as u8);
    let hooks = ["move", "spill", "reload", "save", "restore"].map(|name| hook(spec, name, Some(ty)));
    quote!(TypeInfo { bank: #bank, shape: #shape, view: #view, class: #class, #(#hooks)* })
}

fn address_mode(mode: &AddressMode) -> TokenStream {
    let AddressMode { base, shifts, symbol, .. } = mode;
    let ([min, max, step], guard) = ([mode.offsets.0, mode.offsets.1, mode.step].map(number), feature_test(mode.guard));
    quote!(AddressMode { base: #base, shifts: #shifts, symbol: #symbol, min: #min, max: #max, step: #step, guard: #guard })
}

fn form(spec: &Spec, form: &Form, encode: &TokenStream, classes: &mut Classes) -> TokenStream {
    let (name, clobbers) = (&form.name, mask(form.clobbers));
    let is_fixed = |operand: &Operand| {
        operand.place().and_then(|place| place.registers).is_some_and(|(_, set)| set.is_power_of_two())
    };
    let is_constrained = form.clobbers != 0 || form.operands.iter().any(is_fixed);
    let label = form.operands.iter().find_map(|operand| match &operand.kind {
        OperandKind::Label(reach) => Some(reach),
        _ => None,
    });
    let derived = [("constrained", is_constrained), ("sequence", form.text.is_none()), ("branches", label.is_some())];
    let traits = form.traits.iter().copied().chain(derived.into_iter().filter(|known| known.1).map(|known| known.0));
    let traits = traits.map(|name| format_ident!("{}", name.to_uppercase()));
    let operands: Vec<_> = form.operands.iter().map(|entry| operand(spec, entry, classes)).collect();
    let zero_above = number(form.zero_above.unwrap_or(u8::MAX.into()));
    let step = form.operands.iter().find_map(|operand| match &operand.kind {
        OperandKind::Immediate(range) if form.is("steps") => Some(range),
        _ => None,
    });
    let most_bytes = number(most_bytes(spec, form).into());
    let reach = label
        .or(step)
        .map_or([0; 2], |reach| [reach.min, reach.max])
        .map(|end| number(end.clamp(i32::MIN.into(), i32::MAX.into())));
    let grows = form.grows.map_or(quote!(FormId::NONE), form_id);
    let inverts = form.inverts.map_or(quote!(None), |(operand, bits)| {
        let (operand, bits) = (operand as u8, bits as u8);
        quote!(Some((#operand, #bits)))
    });
    quote! {
        Form {
            name: #name,
            operands: &[#(#operands),*],
            traits: FormTraits::NONE #(.with(FormTraits::#traits))*,
            clobbers: #clobbers,
            zero_above: #zero_above,
            most_bytes: #most_bytes,
            reach: (#(#reach),*),
            grows: #grows,
            inverts: #inverts,
            encode: #encode,
        }
    }
}

/// The most that an instruction's own encoding takes, once it has grown. A sequence has none of its own.
fn most_bytes(spec: &Spec, form: &Form) -> u32 {
    fn of_steps(spec: &Spec, steps: &[Step]) -> u32 {
        let bytes = steps.iter().map(|step| match step {
            Step::Bits(group) => group.bytes,
            Step::If(_, yes, no) => of_steps(spec, yes).max(of_steps(spec, no)),
            Step::Format(format, _) => of_steps(spec, &spec.formats[*format].steps),
            _ => 0,
        });
        bytes.sum()
    }
    let forms = std::iter::successors(Some(form), |form| Some(&spec.forms[form.grows?])).take(spec.forms.len());
    forms.map(|form| of_steps(spec, &form.steps)).max().unwrap_or(0)
}

/// The variant of `OperandUse`. The types in `argument` go by the same names.
pub fn usage(operand: &Operand) -> TokenStream {
    let place = match &operand.kind {
        OperandKind::Place(place) => place,
        OperandKind::Immediate(_) => return quote!(Immediate),
        OperandKind::Condition(_) => return quote!(Condition),
        OperandKind::List(_) => return quote!(List),
        OperandKind::Label(_) => return quote!(Label),
        OperandKind::Symbol => return quote!(Symbol),
    };
    match (operand.direction, place.registers, place.memory) {
        (Direction::In, Some(_), None) => quote!(Register),
        (Direction::In, Some(_), Some(_)) => quote!(Either),
        (Direction::In, None, _) => quote!(Memory),
        (Direction::Out, None, _) => quote!(MemoryOutput),
        (Direction::Out, ..) => quote!(Output),
        (Direction::InOut, ..) => quote!(Tied),
        (Direction::Early, ..) => quote!(EarlyOutput),
        (Direction::Temp, ..) => quote!(Temporary),
    }
}

fn operand(spec: &Spec, operand: &Operand, classes: &mut Classes) -> TokenStream {
    let usage = usage(operand);
    let OperandKind::Place(place) = &operand.kind else { return quote!(OperandSpec::of(OperandUse::#usage)) };
    let (view, allowed) = place.registers.unwrap_or_default();
    let (ty, class, shape) = (type_path(place.ty), classes.id(allowed), spec.registers.views[view].shape as u8);
    let (address, bytes) = place.memory.map_or((0, 0), |(kind, ty)| (kind as u8, ty.bytes() as u8));
    quote!(OperandSpec { usage: OperandUse::#usage, ty: #ty, class: #class, shape: #shape, address: #address, bytes: #bytes })
}
