var state;

function next(limit) {
  state = (state * 16807) % 2147483647;
  return state % limit;
}

function numbers(count, limit) {
  var list = [];
  for (var i = 0; i < count; i++) list.push(next(limit));
  return list;
}

function insertionSort(list) {
  for (var i = 1; i < list.length; i++) {
    var value = list[i];
    for (var j = i; j > 0 && list[j - 1] > value; j--) list[j] = list[j - 1];
    list[j] = value;
  }
  return list[list.length >> 1];
}

function primes(limit) {
  var crossed = new Array(limit), count = 0;
  for (var i = 2; i < limit; i++) {
    if (crossed[i]) continue;
    count++;
    for (var j = i * i; j < limit; j += i) crossed[j] = true;
  }
  return count;
}

function dot(left, right) {
  var sum = 0;
  for (var i = 0; i < left.length; i++) sum += left[i] * right[i];
  return sum;
}

function editDistance(first, second) {
  var row = numbers(second.length + 1, 1);
  for (var i = 0; i < first.length; i++) {
    var diagonal = row[0]++;
    for (var j = 1; j <= second.length; j++) {
      var best = Math.min(row[j] + 1, row[j - 1] + 1, diagonal + (first.charAt(i) == second.charAt(j - 1) ? 0 : 1));
      diagonal = row[j];
      row[j] = best;
    }
  }
  return row[second.length];
}

function main(seed, rounds) {
  state = seed;
  var total = 0;
  for (var round = 0; round < rounds; round++) {
    total += insertionSort(numbers(60, 1000)) + primes(500 + next(500));
    var vector = numbers(40, 100);
    for (var row = 0; row < 20; row++) total += dot(vector, numbers(40, 10));
    var text = numbers(30, 5000).join(" ");
    total += editDistance(text.substring(0, 24), text.substring(30, 60));
    total += text.replace(/(\d)\1+/g, "#").split(" ").sort().indexOf("#");
  }
  return total;
}
