//! What a random program prints, as the IR's interpreter runs it.

use std::fmt::Write;

use ::frazil::ir::interpret::{Call, Datum, Interpreter, Stop};
use ::frazil::ir::{Function, GlobalId, GlobalKind, Symbol};
use ::frazil::llvm::{self, ReadOptions};

/// Fails if the text is not valid, or if what it prints is not defined.
pub fn interpret(text: &str) -> Result<String, String> {
    let (module, bodies) = llvm::read(text.as_bytes(), &ReadOptions::default()).map_err(|error| error.to_string())?;
    let (mut interpreter, mut reader, mut functions) = (Interpreter::default(), bodies.reader(), Vec::new());
    for id in module.globals.ids() {
        let (global, mut function) = (&module.globals[id], None);
        match &global.kind {
            GlobalKind::Function => {
                reader.read(id, function.insert(Function::default())).map_err(|error| error.to_string())?
            }
            GlobalKind::Variable(variable) => {
                let address = interpreter.memory.allocate(variable.size, global.align_log2);
                let bytes = interpreter.memory.bytes(address, variable.size).expect("just allocated");
                bytes.fill(Some(0));
                for piece in &variable.pieces {
                    bytes[piece.offset as usize..]
                        .iter_mut()
                        .zip(&piece.bytes)
                        .for_each(|(place, &byte)| *place = Some(byte));
                }
                interpreter.symbols.push((Symbol::Global(id), address));
            }
            _ => {}
        }
        functions.push(function);
    }
    let main = module.globals.ids().find(|&id| *module.globals[id].name == *b"main").ok_or("there is no `main`")?;
    let mut output = String::new();
    run(&functions, &mut output, &mut interpreter, main, &[]).map_err(|stop| stop.to_string())?;
    Ok(output)
}

/// `functions` are by global. The one that has no body is `printf`, whose format has a `%x ` for each number.
fn run(
    functions: &[Option<Function>],
    output: &mut String,
    interpreter: &mut Interpreter,
    id: GlobalId,
    arguments: &[Datum],
) -> Result<Vec<Datum>, Stop> {
    let Some(function) = &functions[id.0 as usize] else {
        for argument in &arguments[1..] {
            _ = write!(output, "{:x} ", argument[0].as_ref().ok_or(Stop::Undefined("an undefined hash"))?);
        }
        output.push('\n');
        return Ok(vec![vec![None]]);
    };
    interpreter.run_with(function, arguments, &mut |interpreter, call: Call<'_>| match call.callee {
        Symbol::Global(id) => run(functions, output, interpreter, id, call.arguments),
        _ => Err(Stop::Undefined("a call of the runtime")),
    })
}
