# Words that can stand in for each other. Neighbours in a list are tried first, so like stands
# beside like. Accents are left off, and a word is known with or without them.
# Words with a second common meaning (May, Will, Turkey, orange) are left out.
month: [January, February, March, April, June, July, August, September, October, November, December]
weekday: [Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday]
first name: [Alice, Anna, Ana, Amy, Emma, Emily, Eva, Ella, Olivia, Sophia, Sarah, Sara, Laura, Clara,
  Julia, Maria, Mary, Mia, Nina, Nora, Lena, Lisa, Linda, Lucy, Susan, Karen, Carol, Helen, Hannah,
  Rachel, Rebecca, Jane, Janet, Jennifer, Jessica, Elizabeth, Catherine, Margaret, Diana, Zoe, Priya,
  Fatima, Mei, Chloe, Renee, Amelie, Ines, Lucia]
given name: [Adam, Alan, Albert, Andrew, Anthony, Ben, Bob, Brian, Carlos, Charles, Charlie, Chris,
  Daniel, Dave, David, Edward, Eric, George, Henry, Ivan, Jack, James, John, Joseph, Kevin, Leo, Liam,
  Luis, Martin, Matthew, Michael, Noah, Oliver, Omar, Paul, Peter, Raj, Richard, Robert, Sam, Simon,
  Stephen, Steven, Thomas, Tom, William, Jose, Andre, Ramon, Francois, Jurgen, Bjorn]
surname: [Smith, Johnson, Williams, Jones, Miller, Davis, Wilson, Anderson, Taylor, Moore, Harris, Clark,
  Lewis, Robinson, Walker, Bennett, Morgan, Hughes, Evans, Edwards, Sullivan, Garcia, Martinez, Lopez,
  Perez, Rossi, Weber, Muller, Schmidt, Novak, Patel, Singh, Khan, Chen, Wang, Kim, Nguyen, Tanaka]
city: [London, Manchester, Edinburgh, Dublin, Paris, Lyon, Marseille, Brussels, Amsterdam, Berlin, Munich,
  Hamburg, Vienna, Zurich, Geneva, Bern, Milan, Rome, Naples, Venice, Madrid, Barcelona, Seville, Lisbon,
  Porto, Athens, Istanbul, Ankara, Budapest, Prague, Warsaw, Oslo, Stockholm, Copenhagen, Helsinki,
  Moscow, Cairo, Nairobi, Lagos, Dubai, Delhi, Mumbai, Bangkok, Hanoi, Beijing, Shanghai, Seoul, Tokyo,
  Osaka, Kyoto, Sydney, Melbourne, Canberra, Perth, Auckland, Toronto, Ottawa, Montreal, Vancouver,
  Seattle, Portland, San Francisco, Los Angeles, San Diego, Denver, Dallas, Houston, Austin, Chicago,
  Boston, New York, Philadelphia, Atlanta, Miami, Bogota, Lima, Quito, Santiago, Buenos Aires,
  Sao Paulo]
country: [Ireland, England, Scotland, France, Belgium, Germany, Austria, Switzerland, Italy, Spain, Portugal,
  Greece, Hungary, Poland, Denmark, Norway, Sweden, Finland, Iceland, Ukraine, Russia, Egypt, Morocco,
  Nigeria, Ghana, Kenya, Ethiopia, Iran, Pakistan, India, Nepal, China, Japan, Vietnam, Thailand, Malaysia,
  Indonesia, Australia, New Zealand, Canada, Mexico, Cuba, Colombia, Ecuador, Peru, Chile, Argentina, Brazil]
state: [California, Oregon, Nevada, Arizona, Utah, Colorado, Texas, Kansas, Iowa, Illinois, Indiana, Ohio,
  Michigan, Pennsylvania, Massachusetts, Vermont, Maine, Maryland, Florida, Alabama, Alaska, Hawaii]
continent: [Europe, Asia, Africa, South America, North America, Antarctica]
language: [English, French, German, Dutch, Italian, Spanish, Portuguese, Greek, Swedish, Russian, Arabic,
  Hindi, Chinese, Japanese, Korean]
planet: [Mercury, Venus, Mars, Jupiter, Saturn, Uranus, Neptune]
currency: [USD, EUR, GBP, CHF, JPY, CAD, AUD, INR]
colour: [red, blue, green, yellow, purple, pink, brown, black, white, grey]
direction: [north, south, east, west]
animal: [cat, dog, rabbit, hamster, parrot, horse, cow, goat, pig, fox, wolf, lion, tiger, cheetah, zebra,
  giraffe, elephant, monkey, owl, eagle, penguin, dolphin, whale, shark, turtle, frog]
fruit: [apple, apricot, pear, peach, plum, cherry, grape, banana, mango, melon, lemon, strawberry]
vegetable: [carrot, potato, tomato, onion, cabbage, lettuce, spinach, broccoli, celery]
drink: [tea, coffee, milk, juice, lemonade]
metal: [gold, silver, copper, bronze, iron, steel, zinc, nickel, platinum]
gas: [hydrogen, helium, oxygen, nitrogen, argon, neon, methane]
sport: [football, rugby, tennis, golf, hockey, baseball, basketball, volleyball]
instrument: [piano, violin, cello, guitar, flute, trumpet, clarinet]
occupation: [doctor, nurse, dentist, teacher, lawyer, engineer, architect, farmer, baker, chef, plumber]
weather: [sunny, cloudy, rainy, windy, foggy, snowy]
order status: [pending, shipped, delivered, cancelled, refunded, delayed]
