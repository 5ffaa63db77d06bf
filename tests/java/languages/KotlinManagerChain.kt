// verdict: infinite
// loop: KotlinManagerChain.topManager
// ends: no
// jars: kotlin-stdlib-1.9.24.jar
// Two employees manage each other. The loop is the one that kotlinc makes of a tailrec function.
@file:JvmName("KotlinManagerChain")

class Employee(val name: String) {
    var manager: Employee? = null
}

tailrec fun topManager(employee: Employee): Employee {
    val manager = employee.manager ?: return employee
    return topManager(manager)
}

fun main() {
    val (intern, lead, director) = listOf("intern", "lead", "director").map(::Employee)
    intern.manager = lead
    lead.manager = director
    director.manager = lead
    println(topManager(intern).name)
}
