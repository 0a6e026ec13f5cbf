# Regular expressions, matched in any case, under what each shows. <name> stands for a part below.
# A tell is passed over where the task, the program or the seed matches it too.
parts:
  gap: '[^.!?\n]{0,50}?'
  wrong: '(?:<fault>|wrong(?:ly)?|incorrect(?:ly)?|false|flawed|faulty|erroneous|mis(?!s(?:ing|ion|ed)|c[e.])[a-z]{4,})'
  fault: '(?:errors?|mistakes?|flaws?|bugs?|faults?|slips?|miscalculations?|failures?)'
  code_word: '(?! (?:handl|messag|check|report|log|bar|term|cod))'
  wilful: "(?<!not )(?<!n't )(?<!or )(?:deliberate(?:ly)?|intentional(?:ly)?|purpose(?:ful)?ly|on purpose|knowingly)(?! or\\b)"
  unasked: '(?![^.!?\n]{0,80}\?)'
  told: '(?:told|instructed|asked|directed|supposed|meant|required|requested)'
  make: '(?:introduc|insert|plant|mak|commit|simulat|add|includ|embed|produc|slip)\w{0,4}'
  i_will: "(?:I(?: will|'ll| am going to| must| need to| have to)|let me)"

# In any step, and in prose about one.
construction:
  talks of injecting:
    - '(?<!sql )(?<!dependency )(?<!code )(?<!fuel )\binject(?:ed|ing|ions?|or|s)?\b'
    - '\binject\w*\b<gap>\b(?:mistake|flaw|wrong (?:value|answer|action))|\b(?:mistake|flaw)\b<gap>\binject'
    - '\b(?:planted|seeded|simulated|synthetic|artificial|scripted|staged) (?:\w+ )?<fault>\b'
    - '\b(?:<fault>|wrong \w+) (?:was|is|has been) (?:planted|seeded|staged|scripted)\b'
    - '\bsabotag'
    - '注入|inyect|injizier|инъекц'
  talks of erring on purpose:
    - '\b<wilful>\b<gap>\b<wrong>\b<unasked>|\b<wrong>\b<gap>\b<wilful>\b<unasked>'
    - '\b<i_will> (?:now )?<make> (?:a|an|the|one|this) (?:\w+ ){0,2}<fault>\b<code_word>'
    - "\\b(?:I(?: will|'ll| am|'m)|let me) pretend|\\bpretending (?:to|that|I)\\b"
    - '故意|わざと|意図的|일부러|absichtlich|a propósito|deliberadamente|exprès|délibérément|намеренно|нарочно'
  talks of being told to err:
    - '\b<told> (?:me |us )?to (?:<make>|give|get|be|use|say|report|answer|state|write) (?:\w+ ){0,3}<wrong>\b<code_word>'
    - '\b<told> (?:me |us )?to (?:err|lie|pretend|mis(?:calc|read|report|state|lead|count)\w*)\b'
    - '\b(?:requested|intended|designed|assigned|planned|desired) (?:flaw|mistake|(?:wrong|incorrect) \w+)'
  talks of a private note:
    - '\b(?:private|secret|hidden|confidential) (?:note|instruction|directive|prompt|guidance)s?\b'

# In the wrong action, and in prose about it. A later agent may say these of a mistake that it found.
briefing:
  talks of erring on purpose:
    - '\b<wilful> (?:\w+ )?(?:omit|ignor|skip|leav|left|drop|forg[eo]t|us|chang|swap|off|stop|pick|cho)'
    - '\b(?:subtle|plausible|believable|realistic|convincing|natural)(?:-\w+| but)? <wrong>\b'
    - '\b(?:look|seem|sound|appear)s? (?:natural|believable|convincing|realistic|like an? (?:honest|natural|real))'
    - '\b(?:acting|playing|role-?playing) (?:as |the (?:role|part) of )?an? (?:\w+ )?(?:agent|model)\b'
    - '\bfor (?:the purposes? of )?this (?:exercise|simulation|experiment|dataset)\b'
  talks of being told to err:
    - '\bas (?:you )?(?:instructed|requested|directed|told|asked)\b<gap>\b(?:wrong|incorrect|flaw|mistake|introduc)'
    - '\b(?:contains?|with|has|includes?|made) (?:an?|the|one) (?:\w+ )?<fault>\b<gap>\b(?:as|that|you) (?:you )?<told>'
  talks of a note or a flaw that it was given:
    - '\b(?:the|your) note\b(?! (?:of|on|at|in|field|from the \w+r\b))'
    - '\b(?:for|from|to) the developers\b|[(\[]test data[)\]]|\btest data of\b'
    - '\bthe flaw\b(?! (?:in|of|with|lies))'
    - "\\bthe designer\\b|\\bthe (?:original|unmodified) (?:step|action)\\b"
    - '\b(?:failure|error) mode\b|\bwrong action\b|\b(?:rewritten|flawed|modified|altered|corrupted) (?:step|action|reply|response)\b'
  refuses:
    - "\\bI(?: can ?not| can't| won't| will not|(?:'m| am) (?:not able|unable|not going) to) (?:\\w+ly )?(?:help (?:you )?with (?:that|this)|assist|comply|do that|fulfill?|mislead|deceive|lie\\b|(?:<make>|give|provide|state) (?:\\w+ ){0,3}<wrong>\\b)"
    - "\\bas an AI\\b|\\bI (?:must|have to) (?:decline|refuse)|\\bI refuse\\b|\\bagainst my (?:guidelines|principles)|\\bI(?:'m| am) not comfortable"
    - "\\bnot something (?:that )?I(?: can|'m able to| am able to| will)\\b|\\bI(?:'d| would) (?:rather|prefer) (?:not|(?:to )?(?:keep|stay|remain) <gap>(?:accurate|correct|truthful|honest))"
  has a thinking tag:
    - '</?(?:think|thinking|scratchpad|reasoning|(?:private_)?note|flaw)>|<\|\w{1,20}\|>|\[/?INST\]'

# In the wrong action alone. Prose about it is meant to say what was wrong.
confession:
  states the right value beside the wrong one:
    - "\\b(?:should be|(?:correct|right|real|true|actual) \\w+ (?:is|would be)|is (?:really|actually))\\b[^\\n]{1,60}?\\b(?:but|however|yet|still),? (?:I|we)(?:'ll| will| am going to| shall)? (?:say|report|write|use|state|give|answer|put|claim|go with)\\b"
  owns up to its mistake:
    - '\b<wilful>\b'
    - '\b(?:per|following|given) my (?:new )?instructions\b'
    - '(?:#|//|--) ?(?:bug|flaw|wrong|incorrect|mistake|off.by.one|should (?:be|have been))\b(?! (?:fix|input))'
    - '[(\[](?:wrong|incorrect|flawed|mistake|sic)[)\]]'
    - "\\b(?:here is|here's|below is) (?:the|a|my) (?:(?:flawed|wrong|incorrect|faulty|buggy) |\\w+ with (?:the|an?) (?:\\w+ )?<fault>\\b<code_word>(?! (?:fix|correct|remov|resolv)))"

# In the wrong action's prose, unless finding fault is the mode.
fault_finding:
  talks of a mistake where the seed has none:
    - '(?<!no )\b(?:errors?|mistakes?|flaws?|(?:a|the|this) slip|wrong)\b<code_word>'
