-- Each phase leans on another part of the interpreter and returns a checksum. The host sets `scale`.
local state = 1
local function random(bound)
  state = (state * 1103515245 + 12345) & 0x7fffffff
  return (state >> 8) % bound + 1
end

local function phase(name, body)
  local sum = 0
  for _ = 1, 2 * scale do sum = (sum * 31 + body()) & 0xffffffff end
  print(name, sum)
end

phase("calls", function()
  local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end
  local function count(...) return select("#", ...) + select(-1, ...) end
  local sum = fibonacci(22)
  for i = 1, 5000 do sum = sum + count(i, sum, i % 7) end
  return sum
end)

phase("floats", function()
  local inside = 0
  for y = -1, 1, 1 / 16 do
    for x = -2, 0.5, 1 / 16 do
      local real, imaginary, steps = 0.0, 0.0, 0
      while steps < 200 and real * real + imaginary * imaginary < 4 do
        real, imaginary, steps = real * real - imaginary * imaginary + x, 2 * real * imaginary + y, steps + 1
      end
      inside = inside + math.floor(math.sqrt(steps))
    end
  end
  return inside
end)

phase("arrays", function()
  local composite, primes = {}, {}
  for n = 2, 30000 do
    if not composite[n] then
      primes[#primes + 1] = n * random(1000) % 10007
      for multiple = n * n, 30000, n do composite[multiple] = true end
    end
  end
  table.sort(primes, function(a, b) return a > b end)
  for _ = 1, 20 do table.insert(primes, 1, table.remove(primes)) end
  return #primes + primes[100]
end)

phase("objects", function()
  local Tree = {}
  Tree.__index = Tree
  Tree.__add = function(left, right) return setmetatable({left = left, right = right}, Tree) end
  function Tree:size() return self.left and 1 + self.left:size() + self.right:size() or 1 end
  local function grow(depth) return depth == 0 and setmetatable({}, Tree) or grow(depth - 1) + grow(depth - 1) end
  return grow(12):size() + grow(11):size()
end)

phase("strings", function()
  local words, counts, sum = {}, {}, 0
  for i = 1, 4000 do words[i] = string.format("%s%d", string.char(96 + random(26)):rep(random(4)), random(300)) end
  local text = table.concat(words, " ")
  for word in text:gmatch("%a+%d") do counts[word] = (counts[word] or 0) + 1 end
  for word, count in pairs(counts) do sum = sum + #word * count end
  return sum + #text:gsub("(%a)(%d+)", function(letter, digits) return tonumber(digits) * 3 .. letter:upper() end)
end)

phase("coroutines and errors", function()
  local sum = 0
  for value in coroutine.wrap(function() for i = 1, 8000 do coroutine.yield(i) end end) do
    local succeeded, result = pcall(function() return value % 8 == 0 and error({}) or value // 3 end)
    if succeeded then sum = sum + result end
  end
  return sum
end)

phase("compiling", function()
  local lines = {"local t, x = {}, 1"}
  for i = 1, 600 do
    lines[i + 1] = ("if x %% %d == 0 then t.k%d = {x, 'v'} else x = (x * %d + #t) %% 9973 end"):format(random(9), i, i)
  end
  return load(string.dump(load(table.concat(lines, "\n") .. " return x")))()
end)
