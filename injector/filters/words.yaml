# Plain endings (-s, -ed, -ing, -ly) need no entry. "a~b" reads the word a as "not b".

# Words that a rewording may add, drop or exchange.
light: >-
  a an the this that these those it its they them their there here he him his she her i me my we us
  our you your itself is are was were be been being am has have had having do does did done will
  would shall should can could must need of in on at to for from by with as into onto about up out
  off upon via per through and or but so then thus therefore hence also too just now well still yet
  which who whom whose what where when while how why because since given according based however
  although though than such very quite really actually indeed simply basically clearly exactly
  precisely certainly definitely sure ok okay alright please kindly thank let go going went get got
  gotten give gave make made take took taken come came put bring brought work turn end reach arrive
  yield equal amount result answer final total overall altogether grand figure value number sum
  mean conclude conclusion summary short word other say said state tell told report show
  shown indicate list note mention see saw seen look find found seem appear think thought believe
  know check verify confirm review examine inspect double recheck calculate calculation compute
  computation determine obtain retrieve fetch use using try proceed continue start begin ahead next
  step way thing cost price priced pay paid charge bill worth due owe comes run runs hold
  contain include stand sit lie locate located situated base live reside happen occur place called
  named known currently current available following follow respectively each every apiece
  piece single unit item record data information detail question task request problem user hope
  help happy glad great course quick carefully careful moment hand over pass send forward ask want
  like choose chose pick select option choice decide everything point put able possible
  provide return output reply respond response belong remain left leave stay keep kept
  thanks hello hi sorry again together leaving likewise additionally moreover furthermore
  consequently accordingly namely regard concerning
  el la los las un una es son de del en que y le les est sont des du et il der die das ist sind und
  ein eine 的 是 了 为 共 总 は が を で す の だ ま

# Words that decide what a sentence claims. Those of one line mean the same.
decisive:
  not: not no never none nothing neither nor cannot without fail unable nicht kein keine pas non
    nunca não не нет 不 没 无 未 非 な 안 않 لا ليس नहीं
  correct: correct right accurate valid true yes agree approve accept fine good sound
    incorrect~correct wrong~correct inaccurate~correct invalid~correct false~correct
    mistaken~correct disagree~correct reject~correct erroneous~correct
  plus: plus add addition increase
  minus: minus subtract subtraction deduct decrease reduce
  times: times multiply multiplied multiplication product
  divide: divide division quotient
  more: more greater higher larger bigger exceed above
  less: less fewer lower smaller below under
  most: most maximum max greatest highest largest biggest
  least: least minimum min fewest lowest smallest
  before: earlier prior precede
  ascending: ascending
  descending: descending
  only: only solely
  except: except exclude unless
  maybe: maybe perhaps possibly might probably

# Other words of one meaning.
alike:
  - buy bought purchase
  - sell sold
  - big large
  - small little
  - cheap inexpensive
  - roughly approximately around
  - search lookup query
  - write wrote written author
  - build built construct
  - finish complete
  - ship dispatch
  - shop store
  - stock inventory
  - customer client
  - film movie
  - picture image photo
  - chart graph plot
  - click press tap
  - book reserve
  - remove delete
  - error mistake
  - earn income
  - web online internet
  - page site website
  - trip journey
  - depart departure
