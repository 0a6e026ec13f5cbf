# Plain endings (-s, -ed, -ing, -ly) need no entry. A word after "~" is read with a "not" before it.

# Words of grammar.
small: >-
  a an the this that these those it its they them their there here he him his she her i me my we us
  our you your itself is are was were be been being am has have had having do does did will would
  shall should can could must of in on at to for from by with as into onto about up out off upon via
  per through and or but so then also too which who whom whose what where when while whereas how why
  because since although though than such
  el la los las un una es son de del en que y le les est sont des du et il der die das ist sind und
  ein eine и в это 的 是 了 为 は が を で す の だ ま

# Words that a rewording may add, drop or exchange.
light: >-
  thus therefore hence just now well still yet given according based however very quite really
  actually indeed simply basically clearly exactly precisely certainly definitely sure ok okay alright
  please kindly thank let go going went get got gotten give gave make made take took taken come came
  put bring brought work turn end reach arrive yield equal amount result answer final total overall
  altogether grand figure value number sum mean conclude conclusion summary short word other say said
  state tell told report show shown indicate list mention see saw seen look find found seem appear
  think thought believe know check verify confirm review examine inspect recheck calculate calculation
  compute computation arithmetic math determine obtain retrieve fetch consult use using try proceed
  continue start begin ahead next afterwards step way thing cost price pay paid charge bill worth due
  owe run hold contain include stand sit lie locate situated base live reside happen occur place call
  name known current available follow respectively each every apiece piece single unit item record
  data information detail question task request problem user hope help happy glad great course quick
  careful moment hand over pass send forward ask want need like choose chose pick select option choice
  decide everything point able provide return output reply respond response belong remain left leave
  stay keep kept hello hi sorry again together likewise additionally moreover furthermore consequently
  accordingly namely regard concerning serve set back handle deal done news reveal suggest read breakdown
  solution solve explain explanation script snippet date time person people anything something
  cuesta cuestan coûte kostet insgesamt итого всего получается составляет 共 总 价 合 計

# Words that decide what a sentence claims. Those of one entry mean the same.
decisive:
  not: not no never none nothing neither nor cannot without fail unable lack except exclude unless
    unavailable nicht kein keine pas non nunca não не нет 不 没 无 未 非 な せ 안 않 لا ليس नहीं
  plus: plus add addition increase rise rose grow grew gain
  minus: minus subtract subtraction deduct decrease reduce fall fell drop decline
  times: times multiply multiplication product
  divide: divide division quotient
  more: more greater higher larger bigger exceed above
  less: less fewer lower smaller below under
  most: most maximum max greatest highest largest biggest
  least: least minimum min fewest lowest smallest
  only: only solely
  maybe: maybe perhaps possibly might probably

# Other words of one meaning.
alike:
  - correct right accurate valid true yes agree approve accept fine good sound ~incorrect ~wrong
    ~inaccurate ~invalid ~false ~mistaken ~disagree ~reject ~erroneous
  - before earlier prior precede
  - after later subsequent
  - first initial
  - buy bought purchase
  - sell sold
  - big large
  - small little
  - cheap inexpensive
  - expensive costly
  - roughly approximately around
  - search lookup query
  - write wrote written author
  - build built construct
  - open inaugurate launch
  - create establish
  - finish complete
  - ship dispatch
  - shop store
  - stock inventory
  - customer client buyer
  - company firm business
  - employee worker staff
  - film movie
  - picture image photo photograph
  - chart graph plot
  - click press tap
  - book reserve
  - remove delete
  - error mistake
  - earn income
  - web online internet
  - page site website webpage
  - trip journey
  - depart departure
  - country nation
  - city town
  - car automobile vehicle
  - child children kid
  - average typical
  - same identical
  - change modify alter update
  - fix repair mend
  - collect gather
  - extract pull
  - identify pinpoint
  - visit navigate browse
  - execute perform
  - require necessary
  - whole entire full
  - fast rapid
  - near close nearby
  - article paper
  - document file

# Pairs that say something else when one takes the other's place and nothing more changes.
opposites: [and or, to from, start end, begin end, on off, in out, left right, he she, each total,
  give take, must can, question answer, now next, input output, go stay, send keep]
