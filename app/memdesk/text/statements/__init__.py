"""Reading an English sentence closely enough to tell that another one contradicts it.

The steps, each in its module:

1. `tokens` cuts a sentence into words, names, numbers and dates. Each has a *term*, which its other forms and its
   synonyms share (`vocabulary`).
2. `statement` finds the subject, the verb, what is denied and the place, by the rules in `grammar`.
3. `difference` lists what two statements share, and what each says alone.
4. `disputes` finds the respect in which they disagree, such as a number or a name.
5. `clashes` decides whether they are about the same thing, and so how likely the dispute is a contradiction.

`likeness` uses the first three to keep texts that differ in a detail from being taken for duplicates.
"""
