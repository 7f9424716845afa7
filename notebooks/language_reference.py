"""The notebooks' data: the language reference that ships with Python, and questions about it.

The questions are model-written, and were fixed before any retriever ran on them. They are
model-labelled: a passage answers if it holds one of the question's phrases, so the labels survive
the changes from one Python release to the next. After a first run, phrases were added once for
answers that had been missed, from all methods' first hits, pooled without the methods' names.
"""

from pydoc_data.topics import topics

from semantic_text_splitter import TextSplitter

# These are whole chapters, whose sections are topics of their own.
_CHAPTERS = {"compound", "execmodel", "specialnames"}

passages = list(
    dict.fromkeys(
        " ".join(chunk.split())
        for name in sorted(topics.keys() - _CHAPTERS)
        for chunk in TextSplitter((300, 800)).chunks(topics[name])
    )
)

_PHRASES = {
    # Questions in the asker's own words.
    "How do I leave a loop early?": [
        "terminates the nearest enclosing loop",
        "in the first suite terminates the loop",
    ],
    "How do I skip to the next iteration of a loop?": [
        "continues with the next cycle",
        "skips the rest of the suite",
    ],
    "What can I write where a statement is needed but nothing should happen?": ["null operation"],
    "Which values count as false?": [
        "objects considered false",
        "are interpreted as false",
        "constants defined to be false",
    ],
    "How do I write a small function without a name?": ["create anonymous functions"],
    "How can an inner function change a variable of the outer one?": ["to rebind"],
    "How big can an integer be?": ["no limit for the length of integer", "an unlimited range"],
    "How do I compare two strings ignoring case?": ["caseless matching"],
    "How do I pad a number with zeros on the left?": [
        "left filled with ASCII",
        "zero-padding",
        '"42".zfill(5)',
    ],
    "How do I remove whitespace from both ends of a string?": ["leading and trailing characters"],
    "How do I break a text into lines?": ["list of the lines in the string"],
    "How do I look up a key without getting an error if it is missing?": ["never raises a"],
    "Do dictionaries remember the order in which items were added?": [
        "preserve insertion order",
        "guaranteed to be insertion order",
    ],
    "Why can't a list be a dictionary key?": ["may not be used as keys", "not acceptable as keys"],
    "How do I merge two dictionaries?": ["merged keys and values"],
    "Why does my default list argument keep its contents between calls?": [
        "is a mutable object",
        "will be shared by all calls",
    ],
    "How do I put a comma between the thousands of a number?": [
        "thousands separator",
        "Inserts a comma",
    ],
    "How do I stop backslashes in a string from being escapes?": ["treat backslashes as literal"],
    "How do I say that one exception was caused by another?": ["is used for exception chaining"],
    "How do I run cleanup code whether or not there was an error?": [
        "‘cleanup’ handler",
        "can be used to specify cleanup code",
    ],
    "How do I make instances of my class use less memory?": ["space saved over using"],
    "How do I check whether two variables are the same object?": ["test for an object’s identity"],
    "When is the memory of an unused object freed?": ["become unreachable they may be"],
    "How do I debug a program after it has crashed?": [
        "inspect a crashed program",
        "Enter post-mortem debugging",
        "automatically enter post-mortem",
    ],
    "How do I make an object callable like a function?": [
        "is “called” as a function",
        "can be made callable",
        '"__call__()" method are callable',
    ],
    # Questions that use the reference's terms.
    "When does the else clause of a try statement run?": ['control flow leaves the "try" suite'],
    "What does a bare raise do?": ["re-raises the exception that is currently"],
    "What does the -O option do to assert statements?": ["emits no code for an"],
    "What is the result of -1**2?": ['"-1**2" results in'],
    "What sign does the result of the modulo operator have?": ["same sign as its second operand"],
    "Can comparisons be chained?": [
        "Comparisons can be chained arbitrarily",
        "left-to-right chaining feature",
    ],
    "What happens to __hash__ if a class overrides __eq__?": ["implicitly set to"],
    "When is __getattr__ called?": [
        "Called when the default attribute access fails",
        "called as a fallback",
    ],
    "How can __exit__ suppress an exception?": [
        "wishes to suppress the exception",
        "return value was true, the exception is suppressed",
    ],
    "What does from module import * import?": ["all public names defined in the module"],
    "What do the leading dots in a relative import mean?": ["One leading dot means"],
    "In what order are multiple decorators applied?": [
        "applied in nested fashion",
        "f1(arg)(f2(Foo))",
    ],
    "Is list.sort stable?": ["guaranteed to be stable"],
    "What does str.find return if the substring is not found?": [
        'Return "-1" if *sub* is not found'
    ],
    "Which item does dict.popitem remove?": ["Pairs are returned in LIFO"],
    "Why is a name that starts with two underscores mangled?": ["mangled form", "private name"],
    "When is UnboundLocalError raised?": ['"UnboundLocalError" exception is raised'],
    "How do I write a tuple with one item?": [
        "trailing comma for a singleton tuple",
        "A tuple of one item",
        "trailing comma is required only",
    ],
    "What does a return statement do in a generator?": ["indicates that the generator is done"],
    "Does += modify the object in place?": [
        "actual operation is performed *in-place*",
        "attempt to do the operation in-place",
    ],
    # Keywords.
    "PYTHONHASHSEED": ["PYTHONHASHSEED"],
    "__missing__ dict subclass": [
        'defines a method "__missing__()"',
        "object.__missing__(self, key)",
    ],
    "except* ExceptionGroup": [
        'The "except*" clause(s)',
        "except* TypeError as e",
        'not handled by any "except*"',
    ],
    "tbreak": ["Temporary breakpoint, which is removed"],
    ".pdbrc file location": ['If a file ".pdbrc" exists'],
    "str.removeprefix": [
        "If the string starts with the *prefix* string",
        'See "str.removeprefix()"',
    ],
    "expandtabs tabsize": ["all tab characters are replaced"],
    "__length_hint__": ["estimated length"],
    "@ operator matrix multiplication": [
        "intended to be used for matrix",
        "Multiplication, matrix",
    ],
    "future statement": ["is a directive to the compiler that a particular"],
    "ZeroDivisionError negative power": ["to a negative power results in"],
    "format spec !r !s !a": ["Three conversion flags"],
    "imaginary literal": ["imaginary literal yields a complex number"],
    "range negative step": ["For a negative *step*"],
    "operator precedence table": ["summarizes the operator precedence"],
}


def _holding(phrases):
    return [passage for passage in passages if any(phrase in passage for phrase in phrases)]


questions = {
    question: answers for question, phrases in _PHRASES.items() if (answers := _holding(phrases))
}
"""Each question with the passages that answer it."""
