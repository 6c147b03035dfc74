chan d_0=[1] of {byte}; chan d_1=[1] of {byte}; chan d_2=[1] of {byte}; chan d_3=[1] of {byte}; chan d_4=[1] of {byte}; chan d_5=[1] of {byte}; chan d_6=[1] of {byte}; chan u_0=[1] of {short}; chan u_1=[1] of {short}; chan u_2=[1] of {short}; chan u_3=[1] of {short}; chan u_4=[1] of {short}; chan u_5=[1] of {short}; chan u_6=[1] of {short};
proctype W(chan i,o) { byte t; xr i; xs o; do :: i?t; if :: t==0 -> break :: atomic { t!=0 -> o!t*t; t=0 } fi od; end: false }
proctype M() { short v,s; byte n,k=8; xr u_0; xs d_0; xr u_1; xs d_1; xr u_2; xs d_2; xr u_3; xs d_3; xr u_4; xs d_4; xr u_5; xs d_5; xr u_6; xs d_6; d_0!1; d_1!2; d_2!3; d_3!4; d_4!5; d_5!6; d_6!7; 
 do
 :: d_step { u_0?v; s=s+v; v=0; n++; d_0!(k<=16->k:0); k=(k<=16->k+1:k) }
 :: d_step { u_1?v; s=s+v; v=0; n++; d_1!(k<=16->k:0); k=(k<=16->k+1:k) }
 :: d_step { u_2?v; s=s+v; v=0; n++; d_2!(k<=16->k:0); k=(k<=16->k+1:k) }
 :: d_step { u_3?v; s=s+v; v=0; n++; d_3!(k<=16->k:0); k=(k<=16->k+1:k) }
 :: d_step { u_4?v; s=s+v; v=0; n++; d_4!(k<=16->k:0); k=(k<=16->k+1:k) }
 :: d_step { u_5?v; s=s+v; v=0; n++; d_5!(k<=16->k:0); k=(k<=16->k+1:k) }
 :: d_step { u_6?v; s=s+v; v=0; n++; d_6!(k<=16->k:0); k=(k<=16->k+1:k) }
 :: atomic { n==16 -> assert(s==1496) }; break
 od; end: false }
init { skip; atomic {
  run M();
  run W(d_0,u_0);
  run W(d_1,u_1);
  run W(d_2,u_2);
  run W(d_3,u_3);
  run W(d_4,u_4);
  run W(d_5,u_5);
  run W(d_6,u_6)
} }
